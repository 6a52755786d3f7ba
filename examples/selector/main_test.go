package main

func Example() {
	main()
	// Output:
	// every row: 2 candidates: 2 inserted
	// no row: 0 candidates
	// no row: 0 candidates
	// file = [tuesday.csv]: 2 candidates: 2 inserted
}
