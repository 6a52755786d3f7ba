// Package side names the roles of the side tables that a Merge keeps beside its tombstones. Each
// has the revision's columns, by which it is pruned. The names are part of the stored format.
package side

// The roles.
const (
	Truncates = "truncates" // each truncate
	Deletes   = "deletes"   // each delete of a key, under Merge.Partial
	Parts     = "parts"     // the revision that gave each partial column of a key
)
