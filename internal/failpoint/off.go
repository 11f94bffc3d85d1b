//go:build !failpoints

// Package failpoint lets tests crash the real binary at a named place. Without
// the failpoints build tag it compiles to nothing.
package failpoint

// Hit marks a place where a test may kill the process or make it panic.
func Hit(string) {}
