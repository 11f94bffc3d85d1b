//go:build !failpoints

package failpoint

// Hit marks a place where a test may kill the process or make it panic.
func Hit(string) {}
