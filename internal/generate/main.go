// Generate writes what follows from package rpc's declarations and comments:
// the protocol reference, the JSON Schema, the TypeScript types and the table
// of enum values. Its argument is the project's root.
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

const notice = "Code generated from rpc/ by `make generate`. DO NOT EDIT."

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: generate <project root>")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func write(root string) error {
	files, err := generate(root)
	if err != nil {
		return err
	}
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns each file's text by its path from root.
func generate(root string) (map[string]string, error) {
	c, err := readContract(filepath.Join(root, "rpc"))
	if err != nil {
		return nil, err
	}
	jsonSchema, err := c.schema()
	return map[string]string{
		"docs/protocol.md":               c.reference(),
		"editors/vscode/src/protocol.ts": c.typeScript(),
		"rpc/enums.go":                   c.enumTable(),
		"rpc/schema.json":                jsonSchema,
	}, err
}
