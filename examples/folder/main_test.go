package main

func Example() {
	main()
	// Output:
	// monday.json: 2 candidates: 2 inserted
	// tuesday.json: 1 candidate: 1 inserted
	// monday.json: 1 candidate: 1 inserted; 2 removed
	// tuesday.json: 0 candidates; 1 removed
	// cents: 150
}
