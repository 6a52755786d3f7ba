package conformance

func streamTests() []test {
	return []test{
		{"RandomStreamsConverge", randomStreamsConverge},
	}
}
