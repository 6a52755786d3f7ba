package main

func Example() {
	main()
	// Output:
	// records: initial (the target does not exist)
	//   read      every row
	//   rows      4 candidates: 3 inserted, 1 superseded
	//   mark      4
	// darts: Bo 140, pinball: Cy 900, quoits: Ana 21
	//
	// records: incremental (the target has been loaded before)
	//   read      seq in [4, …)
	//   rows      4 candidates: 1 updated, 1 unchanged, 1 stale, 1 rejected
	//   mark      7
	//   stale     game=pinball
	//   rejected  game=bowls: the row has no key or no score, or is outside the scope
	//   warning   invalid rows were set aside in bad_results
	// darts: Cy 180, pinball: Cy 900, quoits: Ana 21
}
