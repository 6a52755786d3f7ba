package main

func Example() {
	main()
	// Output:
	// GET /tickets
	// GET /tickets?page=3
	// failed: Merge tickets: source: page 2: the API said 503 Service Unavailable
	// GET /tickets?page=3
	// GET /tickets?page=5
	// initial: 5 candidates: 5 inserted; the mark is 5
	// GET /tickets?since=5
	// GET /tickets?page=7&since=5
	// incremental: 3 candidates: 1 inserted, 1 updated, 1 unchanged; the mark is 7
	// open tickets: 1, 3, 4, 5, 6
}
