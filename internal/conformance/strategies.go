package conformance

func strategyTests() []test { return nil }
