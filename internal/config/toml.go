package config

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

func parseTOML(text []byte) ([]setting, *fault) {
	var doc map[string]any
	if err := toml.Unmarshal(text, &doc); err != nil {
		bad := faultf("this is not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
		bad.line = 1
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			bad.line, _ = at.Position()
		}
		return nil, bad
	}
	settings, bad := flatten(doc)
	if bad != nil {
		bad.line = tomlLine(text, bad.path)
	}
	return settings, bad
}

// tomlLine returns the line of the first key or item that matches most of want.
func tomlLine(text []byte, want []string) int {
	f := finder{want: want}
	var p unstable.Parser
	var table []string
	for p.Reset(text); p.NextExpression(); {
		if n := p.Expression(); n.Kind == unstable.KeyValue {
			f.visit(table, n)
		} else {
			table = f.keys(nil, n)
		}
	}
	return p.Shape(f.best).Start.Line
}

type finder struct {
	want  []string
	depth int
	best  unstable.Range
}

func (f *finder) visit(path []string, n *unstable.Node) {
	if n.Kind == unstable.KeyValue {
		f.visit(f.keys(path, n), n.Value())
		return
	}
	for i, it := 0, n.Children(); it.Next(); i++ {
		if n.Kind == unstable.Array {
			f.visit(f.step(path, strconv.Itoa(i), it.Node()), it.Node())
		} else {
			f.visit(path, it.Node())
		}
	}
}

func (f *finder) keys(path []string, n *unstable.Node) []string {
	for it := n.Key(); it.Next(); {
		path = f.step(path, string(it.Node().Data), it.Node())
	}
	return path
}

func (f *finder) step(path []string, name string, n *unstable.Node) []string {
	if len(path) > len(f.want) {
		return path
	}
	path = append(slices.Clip(path), name)
	if len(path) > f.depth && len(path) <= len(f.want) && slices.Equal(path, f.want[:len(path)]) && n.Raw.Length > 0 {
		f.depth, f.best = len(path), n.Raw
	}
	return path
}
