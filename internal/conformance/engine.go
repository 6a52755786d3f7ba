package conformance

func engineTests() []test { return nil }
