// Package watermark decides which rows a load reads.
//
// A [Selector] turns stored [Progress] into a [Selection], and what the load
// then saw into new Progress. Selectors do no I/O: they ask for facts as
// [Probe] values, and the host fetches them. A host that keeps its own mark
// needs only [HighWater.Next].
//
// All values are exact and all ranges are half-open.
package watermark
