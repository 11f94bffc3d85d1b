package main

import (
	"fmt"
	"strconv"
	"strings"
)

// methodTables are the ways that a method can travel.
var methodTables = []struct {
	name, doc           string
	fromServer, request bool
}{
	{"Requests", "Requests from the client.", false, true},
	{"ServerRequests", "Requests from the server.", true, true},
	{"Notifications", "Notifications from the server.", true, false},
}

func (c *contract) typeScript() string {
	var b strings.Builder
	fmt.Fprintf(&b, "// %s\n", notice)
	for _, table := range methodTables {
		fmt.Fprintf(&b, "\n%sexport interface %s {\n", tsDoc("", table.doc), table.name)
		for _, m := range c.methods() {
			if m.fromServer != table.fromServer || (m.result != "") != table.request {
				continue
			}
			shape := m.params
			if table.request {
				shape = fmt.Sprintf("{ params: %s; result: %s }", m.params, m.result)
			}
			fmt.Fprintf(&b, "%s  %q: %s;\n", tsDoc("  ", m.doc), m.name, shape)
		}
		b.WriteString("}\n")
	}
	for _, d := range c.sorted() {
		fmt.Fprintf(&b, "\n%s%s\n", tsDoc("", d.doc), c.tsDecl(d))
	}
	return b.String()
}

func (c *contract) tsDecl(d *decl) string {
	if len(d.fields) > 0 {
		var b strings.Builder
		for _, f := range c.flatFields(d) {
			fmt.Fprintf(&b, "%s  %s: %s;\n", tsDoc("  ", f.doc), f.marked(), tsType(f.typ))
		}
		return fmt.Sprintf("export interface %s {\n%s}", d.name, &b)
	}
	union := d.quotedValues()
	if d.base == "" {
		union = []string{"Record<string, never>"}
	} else if union == nil {
		union = []string{tsType(d.base)}
	}
	if other, ok := alternatives[d.name]; ok {
		union = append(union, tsType(other))
	}
	return fmt.Sprintf("export type %s = %s;", d.name, strings.Join(union, " | "))
}

// marked is the field's name, with ? if it is optional.
func (f field) marked() string {
	if f.optional {
		return f.name + "?"
	}
	return f.name
}

func (d *decl) quotedValues() (quoted []string) {
	for _, v := range d.values {
		quoted = append(quoted, strconv.Quote(v.value))
	}
	return quoted
}

func tsType(t string) string {
	if elem, ok := strings.CutPrefix(t, "[]"); ok {
		return tsType(elem) + "[]"
	} else if elem, ok := strings.CutPrefix(t, mapPrefix); ok {
		return "Record<string, " + tsType(elem) + ">"
	} else if name := primitive(t); name != "" {
		return strings.Replace(name, "integer", "number", 1)
	}
	return t
}

func tsDoc(indent, doc string) string {
	if doc == "" {
		return ""
	}
	return indent + "/** " + strings.ReplaceAll(doc, "*/", `*\/`) + " */\n"
}

func (c *contract) enumTable() string {
	var b strings.Builder
	fmt.Fprintf(&b, "// %s\n\npackage rpc\n\nimport \"reflect\"\n\n", notice)
	b.WriteString("// enumValues returns the values of an enum, and nil for any other type.\n")
	b.WriteString("func enumValues(t reflect.Type) []string {\n\tswitch t {\n")
	for _, d := range c.sorted() {
		if d.values != nil {
			fmt.Fprintf(&b, "\tcase reflect.TypeFor[%s]():\n\t\treturn []string{%s}\n", d.name, strings.Join(d.quotedValues(), ", "))
		}
	}
	b.WriteString("\t}\n\treturn nil\n}\n")
	return b.String()
}
