package checkpoint

import (
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A path in this package is in wire form, but keeps bytes that are not UTF-8.
// The root is "".

// name is a path in a JSON record, escaped so that every byte survives.
type name string

func (n name) MarshalText() ([]byte, error) { return strconv.AppendQuote(nil, string(n)), nil }

func (n *name) UnmarshalText(text []byte) error {
	s, err := strconv.Unquote(string(text))
	*n = name(s)
	return err
}

// wire spells a path as JSON will, which is how clients send it back.
func wire(path string) string {
	if utf8.ValidString(path) {
		return path
	}
	return string([]rune(path))
}

func split(path string) (parent, base string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

func parentOf(path string) string {
	parent, _ := split(path)
	return parent
}

func join(parent, base string) string {
	if parent == "" {
		return base
	}
	return parent + "/" + base
}

// ancestors yields the folders above a path, nearest first, without the root.
func ancestors(path string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for p := parentOf(path); p != "" && yield(p); p = parentOf(p) {
			continue
		}
	}
}

func (l *Log) abs(path string) string { return l.ws.At(path).Abs }

func inside(path string) bool { return !filepath.IsAbs(filepath.FromSlash(path)) }

// pathOf reads a client's path. Links are followed in its folders only, since
// the log holds a link as a link.
func (l *Log) pathOf(given string) string {
	p := l.ws.At(given)
	if dir, err := l.ws.Resolve(filepath.Dir(p.Abs)); err == nil && p.Rel != "." {
		p = l.ws.At(filepath.Join(dir.Abs, filepath.Base(p.Abs)))
	}
	if p.Rel == "." {
		return ""
	}
	return p.Rel
}
