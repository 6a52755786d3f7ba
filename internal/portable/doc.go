// Package portable has no code. Its test checks that the library's shared files
// spell no SQL that belongs to one engine.
package portable
