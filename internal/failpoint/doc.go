// Package failpoint lets tests crash the real binary at a named place. Without
// the failpoints build tag it compiles to nothing.
package failpoint
