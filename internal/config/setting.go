package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// setting is one checked assignment: a value of its field's Go type, and the
// names that lead to that field. An MCP server is one setting, so that a file
// replaces another's server and never inherits its secrets.
type setting struct {
	path  []string
	value any
}

// fault is a mistake in a file.
type fault struct {
	path    []string // The keys that lead to it, as the file spells them.
	line    int
	message string
}

func faultf(format string, args ...any) *fault { return &fault{message: fmt.Sprintf(format, args...)} }

// under records that the fault lies below key.
func (f *fault) under(key string) *fault {
	f.path = slices.Insert(f.path, 0, key)
	return f
}

// flatten checks a decoded document against Config and lists its settings.
func flatten(doc map[string]any) ([]setting, *fault) {
	return settingsOf(nil, reflect.TypeFor[Config](), doc)
}

func settingsOf(path []string, t reflect.Type, value any) ([]setting, *fault) {
	if t.Kind() != reflect.Struct && t.Kind() != reflect.Map || t == reflect.TypeFor[map[string]string]() {
		checked, bad := check(path, t, value)
		return []setting{{path, checked}}, bad
	}
	table, ok := value.(map[string]any)
	if !ok {
		return nil, faultf("%s must be a table of settings", dotted(path))
	}
	var all []setting
	for _, key := range slices.Sorted(maps.Keys(table)) {
		name, member, bad := memberOf(path, t, key)
		if bad != nil {
			return nil, bad.under(key)
		}
		settings, bad := settingsOf(append(slices.Clip(path), name), member, table[key])
		if bad != nil {
			return nil, bad.under(key)
		}
		all = append(all, settings...)
	}
	if t == reflect.TypeFor[MCPServer]() {
		return serverSetting(path, all)
	}
	return all, nil
}

// memberOf returns the proper name and the type of what key names in t.
func memberOf(path []string, t reflect.Type, key string) (string, reflect.Type, *fault) {
	if t.Kind() == reflect.Map {
		name, bad := checkKey(path[0], key)
		return name, t.Elem(), bad
	}
	name := strings.ToLower(key)
	if field, ok := fieldNamed(t, name); ok {
		return name, field.Type, nil
	}
	return "", nil, faultf("unknown setting %q; %s", dotted(append(slices.Clip(path), key)), suggestSetting(t, name))
}

func fieldNamed(t reflect.Type, name string) (reflect.StructField, bool) {
	for field := range t.Fields() {
		if name != "-" && field.Tag.Get("toml") == name {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

func (c *Config) apply(settings []setting) {
	for _, s := range settings {
		assign(reflect.ValueOf(c).Elem(), s.path, s.value)
	}
}

// assign sets what path names below v. Lists add up.
func assign(v reflect.Value, path []string, value any) {
	switch {
	case len(path) == 0 && v.Kind() == reflect.Slice:
		v.Set(reflect.AppendSlice(v, reflect.ValueOf(value)))
	case len(path) == 0:
		v.Set(reflect.ValueOf(value))
	case v.Kind() == reflect.Struct:
		field, _ := fieldNamed(v.Type(), path[0])
		assign(v.FieldByIndex(field.Index), path[1:], value)
	default:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		key, entry := reflect.ValueOf(path[0]), reflect.New(v.Type().Elem()).Elem()
		if old := v.MapIndex(key); old.IsValid() {
			entry.Set(old)
		}
		assign(entry, path[1:], value)
		v.SetMapIndex(key, entry)
	}
}

func dotted(path []string) string { return strings.Join(path, ".") }
