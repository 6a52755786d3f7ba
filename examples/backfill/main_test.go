package main

func Example() {
	main()
	// Output:
	// == Catch up, until a check fails
	// [#......] 1 of 7 days
	// [##.....] 2 of 7 days
	// [###....] 3 of 7 days
	// TimeInterval readings: the check NotNull(kwh) failed: 1 offender in the batch; correct the source, or make the check only Warn
	// gaps: [[2026-03-04T00:00:00Z, 2026-03-07T00:00:00Z)]
	//
	// == Correct the row, and resume
	// [#...] 1 of 4 days
	// [##..] 2 of 4 days
	// [###.] 3 of 4 days
	// [####] 4 of 4 days
	// readings: incremental (the target has been loaded before)
	//   read      read_at in [2026-03-04T00:00:00Z, 2026-03-08T00:00:00Z)
	//   rows      4 candidates: 4 inserted
	// gaps: []
	//
	// == Restate two finished days
	// [#.] 1 of 2 days
	// [##] 2 of 2 days
	// readings: incremental (a window was asked for)
	//   read      read_at in [2026-03-02T00:00:00Z, 2026-03-04T00:00:00Z)
	//   rows      2 candidates: 2 inserted; 2 removed
	// gaps: []
}
