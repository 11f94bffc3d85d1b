package main

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed intro.md
var intro string

func (c *contract) reference() string {
	var b strings.Builder
	fmt.Fprintf(&b, "<!-- %s -->\n\n%s", notice, intro)
	for _, g := range c.groups {
		fmt.Fprintf(&b, "\n## %s\n\n| Method | From | Params | Result | Meaning |\n|---|---|---|---|---|\n", strings.TrimSuffix(g.doc, "."))
		for _, m := range g.methods {
			result := "notification"
			if m.result != "" {
				result = link(m.result)
			}
			row(&b, "`"+m.name+"`", m.sender(), link(m.params), result, m.doc)
		}
	}
	b.WriteString("\n## Types\n")
	for _, d := range c.sorted() {
		fmt.Fprintf(&b, "\n### %s\n\n%s\n", d.name, d.doc)
		c.describe(&b, d)
	}
	return b.String()
}

func (c *contract) describe(b *strings.Builder, d *decl) {
	switch {
	case d.fields != nil:
		b.WriteString("\n| Field | Type | Meaning |\n|---|---|---|\n")
		for _, f := range c.flatFields(d) {
			row(b, "`"+f.marked()+"`", link(f.typ), f.doc)
		}
	case d.values != nil:
		b.WriteString("\n| Value | Meaning |\n|---|---|\n")
		for _, v := range d.values {
			row(b, "`"+v.value+"`", v.doc)
		}
	case d.base != "":
		fmt.Fprintf(b, "\nType: %s.\n", link(d.base))
	}
	if other, ok := alternatives[d.name]; ok {
		fmt.Fprintf(b, "\nAlso accepted: %s.\n", link(other))
	}
}

func row(b *strings.Builder, cells ...string) {
	escape := strings.NewReplacer("|", `\|`, "<", "&lt;")
	for _, cell := range cells {
		fmt.Fprintf(b, "| %s ", escape.Replace(cell))
	}
	b.WriteString("|\n")
}

func link(t string) string {
	switch n := typeNode(t); {
	case n.Items != nil:
		return "list of " + link(strings.TrimPrefix(t, "[]"))
	case n.Additional != nil:
		return "map of " + link(strings.TrimPrefix(t, mapPrefix))
	case n.Ref == "":
		return n.Type
	}
	return fmt.Sprintf("[%s](#%s)", t, strings.ToLower(t))
}
