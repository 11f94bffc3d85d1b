package tool

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

// schemaOf describes a struct. It panics on a type that JSON cannot hold.
func schemaOf(t reflect.Type) (*jsonschema.Schema, jsontext.Value) {
	schema, err := jsonschema.ForType(t, nil)
	if err != nil {
		panic(err)
	}
	simplify(schema, t)
	encoded, err := schema.MarshalJSON()
	if err != nil {
		panic(err)
	}
	return schema, encoded
}

// simplify keeps to the keywords that every provider takes: Gemini refuses lists
// of types and additionalProperties.
func simplify(schema *jsonschema.Schema, t reflect.Type) {
	if n := len(schema.Types); n > 0 {
		schema.Type, schema.Types = schema.Types[n-1], nil
	}
	schema.AdditionalProperties = nil
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Slice {
		simplify(schema.Items, t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		simplify(property, field.Type)
		for value := range strings.FieldsFuncSeq(field.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
			property.Enum = append(property.Enum, value)
		}
	}
}

func decodeArguments(schema *jsonschema.Schema, arguments string, into any) error {
	raw := []byte(cmp.Or(strings.TrimSpace(arguments), "{}"))
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			err = fmt.Errorf("%w, at byte %d", syntax.Err, syntax.ByteOffset)
		}
		return fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	if err := conform(schema, "arguments", value); err != nil {
		return err
	}
	return json.Unmarshal(raw, into)
}

// conform is validation with messages that tell a model what to send instead.
func conform(schema *jsonschema.Schema, name string, value any) error {
	got := jsonType(value)
	if got != schema.Type && (got != "integer" || schema.Type != "number") {
		return fmt.Errorf("%s must be of type %s, not %s", name, schema.Type, got)
	}
	if schema.Enum != nil && !slices.Contains(schema.Enum, value) {
		return fmt.Errorf("%s must be one of %q", name, schema.Enum)
	}
	switch value := value.(type) {
	case map[string]any:
		return conformObject(schema, strings.TrimPrefix(name+".", "arguments."), value)
	case []any:
		for i, item := range value {
			if err := conform(schema.Items, fmt.Sprintf("%s[%d]", name, i), item); err != nil {
				return err
			}
		}
	}
	return nil
}

// conformObject takes null for absent, since some models fill in every property.
func conformObject(schema *jsonschema.Schema, prefix string, object map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		property, known := schema.Properties[key]
		if !known {
			return fmt.Errorf("there is no argument %.80q", prefix+key)
		}
		if object[key] != nil {
			if err := conform(property, prefix+key, object[key]); err != nil {
				return err
			}
		}
	}
	for _, key := range schema.Required {
		if object[key] == nil {
			return fmt.Errorf("%s is missing", prefix+key)
		}
	}
	return nil
}

func jsonType(value any) string {
	switch value := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	case float64:
		if value == math.Trunc(value) {
			return "integer"
		}
		return "number"
	}
	return "null"
}

// signature is a schema in short, such as {path: string, limit?: integer}.
func signature(schema *jsonschema.Schema) string {
	switch schema.Type {
	case "array":
		return "[" + signature(schema.Items) + "]"
	case "object":
		var fields []string
		for _, name := range schema.PropertyOrder {
			mark := "?: "
			if slices.Contains(schema.Required, name) {
				mark = ": "
			}
			fields = append(fields, name+mark+signature(schema.Properties[name]))
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	return schema.Type
}
