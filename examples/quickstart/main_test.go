package main

func Example() {
	main()
	// Output:
	// == First load
	// loans: initial (the target does not exist)
	//   read      every row
	//   rows      4 candidates: 4 inserted
	//   mark      100
	//
	//   loan_id  status    updated_seq
	//   L1       out       80
	//   L2       out       85
	//   L3       out       90
	//   L4       returned  100
	//
	// == An update, a late correction, a stale replay and a delete
	// loans: incremental (the target has been loaded before)
	//   read      updated_seq in [95, …)
	//   rows      4 candidates: 2 updated, 1 deleted, 1 stale
	//   mark      102
	//   stale     loan_id=L4
	//
	//   loan_id  status    updated_seq
	//   L1       returned  101
	//   L2       renewed   98
	//   L4       returned  100
	//
	// == A rerun changes nothing
	// loans: incremental (the target has been loaded before)
	//   read      updated_seq in [97, …)
	//   rows      4 candidates: 3 unchanged, 1 stale
	//   mark      102
	//   stale     loan_id=L4
	//
	//   loan_id  status    updated_seq
	//   L1       returned  101
	//   L2       renewed   98
	//   L4       returned  100
}
