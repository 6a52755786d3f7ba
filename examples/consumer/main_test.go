package main

func Example() {
	main()
	// Output:
	// offsets [0, 4)
	//   notes: 3 candidates: 2 inserted, 1 superseded
	//   tags: 1 candidate: 1 inserted
	// offsets [4, 8)
	//   notes: 2 candidates: 1 updated, 1 deleted
	//   tags: 2 candidates: 1 inserted, 1 unchanged; 1 removed
	// crashed before the commit
	// offsets [4, 8)
	//   notes: 2 candidates: 1 updated, 1 deleted
	//   tags: 2 candidates: 1 inserted, 1 unchanged; 1 removed
	// offsets [8, 9)
	//   tags: 1 candidate: 1 stale
	// notes: [final: a longer text], tags: [home: red]
}
