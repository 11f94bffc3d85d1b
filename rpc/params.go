package rpc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode reads a request's params. A required field that is missing or null, a
// value of the wrong type and an unknown enum value are invalid_params that
// name the field. Unknown fields are ignored.
func Decode[P any](raw []byte) (P, error) {
	params, err := unmarshalParams[P](raw)
	if err != nil {
		return params, err
	}
	return params, check(jsontext.NewDecoder(bytes.NewBuffer(orEmpty(raw)), lenient()), reflect.TypeFor[P]())
}

// orEmpty reads absent params as an empty object, and so too [], which is how Lua encodes one.
func orEmpty(raw []byte) []byte {
	if len(raw) == 0 || string(raw) == "[]" {
		return []byte("{}")
	}
	return raw
}

func unmarshalParams[P any](raw []byte) (params P, err error) {
	if err = (codec{}).Unmarshal(orEmpty(raw), &params); err == nil {
		return params, nil
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.GoType != nil {
		return params, invalid(wrong.JSONPointer, "must be "+jsonType(wrong.GoType))
	}
	return params, invalid("", "do not have this method's shape")
}

func invalid(at jsontext.Pointer, problem string) error {
	return Errorf(CodeInvalidParams, "%s %s; see the protocol reference", fieldName(at), problem)
}

func fieldName(at jsontext.Pointer) string {
	return fmt.Sprintf("%.200s", cmp.Or(strings.Join(slices.Collect(at.Tokens()), "."), "params"))
}

func jsonType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return jsonType(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "an integer in range"
	}
}

// check reads one value, which is known to fit t, for what decoding lets pass.
func check(dec *jsontext.Decoder, t reflect.Type) error {
	switch kind := dec.PeekKind(); {
	case t.Kind() == reflect.Pointer:
		return check(dec, t.Elem())
	case kind == '{' && t.Kind() == reflect.Struct && t.PkgPath() == reflect.TypeFor[Empty]().PkgPath():
		return checkObject(dec, fieldsOf(t))
	case kind == '[' && t.Kind() == reflect.Slice:
		_, err := dec.ReadToken()
		for err == nil && dec.PeekKind() != ']' {
			err = checkField(dec, field{typ: t.Elem(), required: true})
		}
		if err == nil {
			_, err = dec.ReadToken()
		}
		return err
	}
	return dec.SkipValue()
}

func checkField(dec *jsontext.Decoder, f field) error {
	switch kind := dec.PeekKind(); {
	case kind == 'n' && f.required:
		_ = dec.SkipValue()
		return invalid(dec.StackPointer(), "must be "+jsonType(f.typ))
	case kind == '"':
		return checkEnum(dec, f.typ, !f.required)
	}
	return check(dec, f.typ)
}

func checkEnum(dec *jsontext.Decoder, t reflect.Type, mayBeEmpty bool) error {
	values := enumValues(t)
	token, err := dec.ReadToken()
	if err != nil || values == nil {
		return err
	}
	if value := token.String(); !slices.Contains(values, value) && (value != "" || !mayBeEmpty) {
		return Errorf(CodeInvalidParams, "%s is %.40q and must be one of %s", fieldName(dec.StackPointer()), value, strings.Join(values, ", "))
	}
	return nil
}

func checkObject(dec *jsontext.Decoder, fields []field) error {
	seen := make([]bool, len(fields))
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != '}' {
		var token jsontext.Token
		if token, err = dec.ReadToken(); err != nil {
			break
		}
		name := token.String()
		if i := slices.IndexFunc(fields, func(f field) bool { return f.name == name }); i >= 0 {
			seen[i], err = true, checkField(dec, fields[i])
		} else {
			err = dec.SkipValue()
		}
	}
	if err != nil {
		return err
	}
	_, err = dec.ReadToken()
	for i, f := range fields {
		if f.required && !seen[i] {
			return invalid(dec.StackPointer().AppendToken(f.name), "is required")
		}
	}
	return err
}

type field struct {
	name     string
	typ      reflect.Type
	required bool
}

var fieldCache sync.Map // reflect.Type to []field

func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if name, options, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields = append(fields, field{name, f.Type, options != "omitzero"})
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
