package main

func Example() {
	main()
	// Output:
	// offsets [0, 3): 3 candidates: 2 inserted, 1 superseded
	// offsets [3, 6): 3 candidates: 1 inserted, 1 deleted, 1 stale
	// crashed before the commit
	// offsets [3, 6): 3 candidates: 1 inserted, 1 deleted, 1 stale
	// offsets [6, 7): 1 candidate: 1 stale
	// accounts: ada team, cyd pro
}
