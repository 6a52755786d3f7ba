package conformance

func engineTests() []test {
	return []test{
		{"InterruptedRunIsMadeGood", interruptedRunIsMadeGood},
		{"InterruptedFirstRunIsMadeGood", interruptedFirstRunIsMadeGood},
		{"InterruptedRefreshIsMadeGood", interruptedRefreshIsMadeGood},

		{"OverlappingRunsActAsOne", overlappingRunsActAsOne},
		{"FirstRunsOfTwoTargetsOverlap", firstRunsOfTwoTargetsOverlap},
		{"PausedRunKeepsItsStage", pausedRunKeepsItsStage},
		{"PoolOfOneServesOverlappingRuns", poolOfOneServesOverlappingRuns},
		{"RunsNeedNothingOfTheSession", runsNeedNothingOfTheSession},

		{"CancelledRunStopsAtOnce", cancelledRunStopsAtOnce},
		{"CancellingEndsALongStatement", cancellingEndsALongStatement},
		{"WaitingRunEndsWithItsContext", waitingRunEndsWithItsContext},

		{"LeaseIsRenewed", leaseIsRenewed},
		{"ExpiredRunWritesNothingStale", expiredRunWritesNothingStale},
		{"ExpiryAmidWritesLoadsNoRowTwice", expiryAmidWritesLoadsNoRowTwice},
		{"TakeoverFinishesTheWrites", takeoverFinishesTheWrites},
		{"TakeoverForgetsADroppedTarget", takeoverForgetsADroppedTarget},

		{"AwkwardNamesAndValuesStayText", awkwardNamesAndValuesStayText},
		{"OrdinaryTypesSurvive", ordinaryTypesSurvive},
		{"KeysCompareInTheTargetsCollation", keysCompareInTheTargetsCollation},
		{"OtherUniqueIndexIsNoKey", otherUniqueIndexIsNoKey},
		{"NewerStateFormatIsRefused", newerStateFormatIsRefused},
	}
}
