package conformance

func embeddingTests() []test { return nil }
