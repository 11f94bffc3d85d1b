package main

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// node is a JSON Schema.
type node struct {
	Ref         string           `json:"$ref,omitzero"`
	Description string           `json:"description,omitzero"`
	Type        string           `json:"type,omitzero"`
	Enum        []string         `json:"enum,omitzero"`
	AnyOf       []*node          `json:"anyOf,omitzero"`
	Items       *node            `json:"items,omitzero"`
	Properties  map[string]*node `json:"properties,omitzero"`
	Additional  *node            `json:"additionalProperties,omitzero"`
	Required    []string         `json:"required,omitzero"`
}

type methodSchema struct {
	Description string `json:"description"`
	From        string `json:"from"`
	Params      *node  `json:"params"`
	Result      *node  `json:"result,omitzero"`
}

func (c *contract) schema() (string, error) {
	methods, defs := map[string]methodSchema{}, map[string]*node{}
	for _, m := range c.methods() {
		methods[m.name] = methodSchema{m.doc, m.sender(), typeNode(m.params), typeNode(m.result)}
	}
	for name, d := range c.decls {
		defs[name] = c.declNode(d)
		defs[name].Description = d.doc
	}
	out, err := json.Marshal(struct {
		Schema  string                  `json:"$schema"`
		Comment string                  `json:"$comment"`
		Title   string                  `json:"title"`
		Methods map[string]methodSchema `json:"x-methods"`
		Defs    map[string]*node        `json:"$defs"`
	}{"https://json-schema.org/draft/2020-12/schema", notice, "agent-lsp", methods, defs},
		json.Deterministic(true), jsontext.WithIndent("  "))
	return string(out) + "\n", err
}

func (m method) sender() string {
	if m.fromServer {
		return "server"
	}
	return "client"
}

func (c *contract) declNode(d *decl) *node {
	if d.base != "" {
		n := typeNode(d.base)
		for _, v := range d.values {
			n.Enum = append(n.Enum, v.value)
		}
		if other, ok := alternatives[d.name]; ok {
			return &node{AnyOf: []*node{n, typeNode(other)}}
		}
		return n
	}
	n := &node{Type: "object", Properties: map[string]*node{}}
	for _, f := range c.flatFields(d) {
		n.Properties[f.name] = typeNode(f.typ)
		n.Properties[f.name].Description = f.doc
		if !f.optional {
			n.Required = append(n.Required, f.name)
		}
	}
	return n
}

func typeNode(t string) *node {
	if elem, ok := strings.CutPrefix(t, "[]"); ok {
		return &node{Type: "array", Items: typeNode(elem)}
	} else if elem, ok := strings.CutPrefix(t, mapPrefix); ok {
		return &node{Type: "object", Additional: typeNode(elem)}
	} else if name := primitive(t); name != "" {
		return &node{Type: name}
	} else if t == "" {
		return nil
	}
	return &node{Ref: "#/$defs/" + t}
}
