package conformance

func operationTests() []test { return nil }
