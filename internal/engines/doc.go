// Package engines runs the conformance suite on real database servers. It is a
// module of its own, so that their drivers stay out of the library's. The
// script named run, in this folder, starts the servers and calls go test.
package engines
