package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// sources are the files that declare the contract, in the reference's order.
var sources = []string{"thread", "turn", "entry", "approval", "checkpoint", "workspace", "editor", "errors", "method"}

// roots are on the wire although no method names them.
var roots = []string{"ClientCapabilities", "ServerCapabilities", "ErrorData"}

// alternatives are the JSON types that custom unmarshalers also accept.
var alternatives = map[string]string{"Cursor": "int", "RuleScope": "bool"}

// contract is the wire contract. Types are spelled as in Go, without pointers.
type contract struct {
	groups []group
	decls  map[string]*decl
}

// group is one const block of methods.
type group struct {
	doc     string
	methods []method
}

type method struct {
	name, doc      string
	params, result string // A notification has no result.
	fromServer     bool
}

// decl is a named type: a struct, an enum, or another name for base.
type decl struct {
	name, doc, base string
	fields          []field
	values          []enumValue
}

type field struct {
	name, doc, typ string // An embedded struct has no name.
	optional       bool
}

type enumValue struct{ value, doc string }

func readContract(dir string) (*contract, error) {
	c := &contract{decls: map[string]*decl{}}
	for _, name := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name+".go"), nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for _, d := range file.Decls {
			if block, ok := d.(*ast.GenDecl); ok {
				c.readBlock(block, name == "editor")
			}
		}
	}
	return c, c.keepReachable()
}

func (c *contract) decl(name string) *decl {
	if c.decls[name] == nil {
		c.decls[name] = &decl{name: name}
	}
	return c.decls[name]
}

func (c *contract) readBlock(block *ast.GenDecl, asksClient bool) {
	g := group{doc: text(block.Doc)}
	for _, spec := range block.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			c.readType(spec, text(block.Doc, spec.Doc))
		case *ast.ValueSpec:
			if block.Tok != token.CONST || spec.Type == nil {
				continue
			}
			value, _ := strconv.Unquote(types.ExprString(spec.Values[0]))
			doc := text(spec.Doc, spec.Comment)
			switch t := spec.Type.(type) {
			case *ast.IndexListExpr:
				g.methods = append(g.methods, method{value, doc, spell(t.Indices[0]), spell(t.Indices[1]), asksClient})
			case *ast.IndexExpr:
				g.methods = append(g.methods, method{value, doc, spell(t.Index), "", true})
			case *ast.Ident:
				c.decl(t.Name).values = append(c.decl(t.Name).values, enumValue{value, doc})
			}
		}
	}
	if len(g.methods) > 0 {
		c.groups = append(c.groups, g)
	}
}

func (c *contract) readType(spec *ast.TypeSpec, doc string) {
	d := c.decl(spec.Name.Name)
	d.doc = doc
	object, ok := spec.Type.(*ast.StructType)
	if !ok {
		d.base = spell(spec.Type)
		return
	}
	for _, f := range object.Fields.List {
		if f.Tag != nil {
			name, options, _ := strings.Cut(reflect.StructTag(strings.Trim(f.Tag.Value, "`")).Get("json"), ",")
			d.fields = append(d.fields, field{name, text(f.Doc, f.Comment), spell(f.Type), options == "omitzero"})
		} else if len(f.Names) == 0 {
			d.fields = append(d.fields, field{typ: spell(f.Type)})
		}
	}
}

// keepReachable drops the types that never cross the wire.
func (c *contract) keepReachable() error {
	queue := slices.Clone(roots)
	for _, m := range c.methods() {
		queue = append(queue, m.params, m.result)
	}
	kept := map[string]*decl{}
	for ; len(queue) > 0; queue = queue[1:] {
		name := strings.NewReplacer("[]", "", mapPrefix, "").Replace(queue[0])
		if name == "" || primitive(name) != "" || kept[name] != nil {
			continue
		}
		if kept[name] = c.decls[name]; kept[name] == nil {
			return fmt.Errorf("type %s is not declared in rpc/{%s}.go", name, strings.Join(sources, ","))
		}
		queue = append(queue, kept[name].base)
		for _, f := range kept[name].fields {
			queue = append(queue, f.typ)
		}
	}
	c.decls = kept
	return nil
}

func (c *contract) methods() (all []method) {
	for _, g := range c.groups {
		all = append(all, g.methods...)
	}
	return all
}

func (c *contract) sorted() (all []*decl) {
	for _, name := range slices.Sorted(maps.Keys(c.decls)) {
		all = append(all, c.decls[name])
	}
	return all
}

// flatFields returns d's fields with those of embedded structs in their place.
func (c *contract) flatFields(d *decl) (fields []field) {
	for _, f := range d.fields {
		if f.name == "" {
			fields = append(fields, c.flatFields(c.decls[f.typ])...)
		} else {
			fields = append(fields, f)
		}
	}
	return fields
}

const mapPrefix = "map[string]"

// primitive returns the JSON Schema name of a built-in type, or "".
func primitive(name string) string {
	switch name {
	case "string":
		return "string"
	case "bool":
		return "boolean"
	case "int", "int64", "uint64":
		return "integer"
	case "float64":
		return "number"
	}
	return ""
}

func spell(t ast.Expr) string { return strings.ReplaceAll(types.ExprString(t), "*", "") }

// text joins comments into one line.
func text(comments ...*ast.CommentGroup) string {
	var words []string
	for _, comment := range comments {
		words = append(words, strings.Fields(comment.Text())...)
	}
	return strings.Join(words, " ")
}
