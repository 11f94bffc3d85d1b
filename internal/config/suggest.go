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

// distance counts the bytes to add, drop, change or swap.
func distance(a, b string) int {
	var before, last []int
	for i := range len(a) + 1 {
		row := make([]int, len(b)+1)
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = last[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(before[j-2], last[j], row[j-1])
			default:
				row[j] = 1 + min(last[j-1], last[j], row[j-1])
			}
		}
		before, last = last, row
	}
	return last[len(b)]
}
