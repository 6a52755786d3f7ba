package main

func Example() {
	main()
	// Output:
	// customers: 2 candidates: 2 inserted
	// orders: interrupted after 2000 rows
	// -- the next run resumes
	// customers: 1 candidate: 1 unchanged
	// orders: 1501 candidates: 1500 inserted, 1 unchanged
	// -- an order changes, and another is deleted
	// customers: 1 candidate: 1 unchanged
	// orders: 2 candidates: 1 updated, 1 unchanged
	// orders: removed [id=8]
	// the shop has 3499 orders for 350050 cents
	// the replica has 3499 orders for 350050 cents
}
