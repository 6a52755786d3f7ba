package conformance

func engineTests() []test {
	return []test{
		{"InterruptedRunIsMadeGood", interruptedRunIsMadeGood},
		{"InterruptedFirstRunIsMadeGood", interruptedFirstRunIsMadeGood},
		{"InterruptedRefreshIsMadeGood", interruptedRefreshIsMadeGood},
		{"OverlappingRunsActAsOne", overlappingRunsActAsOne},
	}
}
