package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// suggestSetting says what an unknown name in a table of type t might have meant.
func suggestSetting(t reflect.Type, name string) string {
	if name == "api_key" {
		return "keys do not go in files: set the provider's variable, or api_key_command"
	}
	// In TOML, a line below a table's header joins that table by accident.
	top := reflect.TypeFor[Config]()
	if _, ok := fieldNamed(top, name); ok {
		return "move it above the first [table] of the file"
	}
	for field := range top.Fields() {
		if field.Type.Kind() == reflect.Struct && slices.Contains(namesOf(field.Type), name) {
			return fmt.Sprintf("it belongs under [%s]", field.Tag.Get("toml"))
		}
	}
	return suggest(name, namesOf(t))
}

func namesOf(t reflect.Type) []string {
	var names []string
	for field := range t.Fields() {
		if name := field.Tag.Get("toml"); name != "-" {
			names = append(names, name)
		}
	}
	return names
}

func suggest(name string, valid []string) string {
	best, edits := nearest(name, valid)
	if edits <= 2 {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return fmt.Sprintf("the nearest is %q, of %s", best, strings.Join(valid, ", "))
}

// nearest returns the valid name that the fewest edits turn name into, and their number.
func nearest(name string, valid []string) (string, int) {
	name = name[:min(len(name), 64)]
	best := slices.MinFunc(valid, func(a, b string) int { return distance(name, a) - distance(name, b) })
	return best, distance(name, best)
}

// distance is Levenshtein's, over bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
