package conformance

import "slices"

func embeddingTests() []test { return slices.Concat(rowTests(), pageTests(), remoteTests()) }
