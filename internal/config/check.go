package config

import (
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// The closed sets of values. Modes and efforts are listed from the least to the most.
var (
	modes     = []string{"plan", "ask", "auto", "full"}
	Efforts   = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
	providers = []string{"anthropic", "openai", "openai-compatible", "ollama", "openrouter", "gemini"}
)

// check converts a decoded value to its field's type t, if it is valid there.
func check(path []string, t reflect.Type, value any) (any, *fault) {
	name := dotted(path)
	switch t.Kind() {
	case reflect.String:
		if text, ok := value.(string); ok {
			return checkText(path, strings.TrimSpace(text))
		}
		return nil, faultf("%s must be text in quotes", name)
	case reflect.Bool:
		if _, ok := value.(bool); ok {
			return value, nil
		}
		return nil, faultf("%s must be true or false, without quotes", name)
	case reflect.Int, reflect.Float64:
		return checkNumber(name, t.Kind() == reflect.Int, value)
	case reflect.Slice:
		return checkList(path, value)
	default:
		return checkPairs(name, value)
	}
}

func checkNumber(name string, whole bool, value any) (any, *fault) {
	n, ok := value.(float64)
	if i, isInt := value.(int64); isInt {
		n, ok = float64(i), true
	}
	least := 0.0
	if slices.Contains([]string{"limits.steps", "checkpoints.max_age_days", "checkpoints.quota_mb"}, name) {
		least = 1
	}
	switch {
	case !ok || math.IsNaN(n):
		return nil, faultf("%s must be a number, without quotes", name)
	case n < least || n > math.MaxInt32:
		return nil, faultf("%s is %v, but must be from %v to %d", name, value, least, math.MaxInt32)
	case !whole:
		return n, nil
	case n != math.Trunc(n):
		return nil, faultf("%s is %v, but must be a whole number", name, value)
	}
	return int(n), nil
}

func checkText(path []string, text string) (string, *fault) {
	name := dotted(path)
	switch {
	case text == "" && name != "mode":
		return "", nil
	case name == "mode":
		return oneOf("mode", text, modes)
	case name == "effort":
		return oneOf("effort", text, Efforts)
	case name == "model" || name == "small_model":
		return checkModel(text)
	case path[len(path)-1] == "base_url" && !isHTTP(text):
		return "", faultf("%s must be a URL that starts with http:// or https://", name)
	}
	return text, nil
}

// checkKey checks a name that the user chose for an entry of a table.
func checkKey(table, key string) (string, *fault) {
	switch table {
	case "providers":
		return oneOf("provider", key, providers)
	case "models":
		return checkModel(key)
	}
	return key, nil
}

func checkModel(id string) (string, *fault) {
	provider, model, _ := strings.Cut(id, "/")
	if model == "" {
		return "", faultf("model %q must be written provider/model; the providers are %s", id, strings.Join(providers, ", "))
	}
	provider, bad := oneOf("provider", provider, providers)
	return provider + "/" + model, bad
}

func oneOf(what, text string, valid []string) (string, *fault) {
	lower := strings.ToLower(text)
	if slices.Contains(valid, lower) {
		return lower, nil
	}
	return "", faultf("unknown %s %q; %s", what, text, suggest(lower, valid))
}

func checkList(path []string, value any) ([]string, *fault) {
	items, ok := value.([]any)
	if !ok {
		return nil, faultf(`%s must be a list, such as ["a", "b"]`, dotted(path))
	}
	list := make([]string, len(items))
	for i, item := range items {
		bad := faultf("each item of %s must be text in quotes", dotted(path))
		if list[i], ok = item.(string); ok {
			bad = checkItem(path[0], list[i])
		}
		if bad != nil {
			return nil, bad.under(fmt.Sprint(i))
		}
	}
	return list, nil
}

func checkItem(table, item string) *fault {
	switch {
	case table == "permissions":
		if _, err := ParseRule(item); err != nil {
			return faultf("%v", err)
		}
	case table == "sandbox" && !filepath.IsAbs(item) && !strings.HasPrefix(item, "~/"):
		return faultf("the sandbox path %q must be absolute or start with ~/", item)
	}
	return nil
}

// checkPairs reads variables or headers, where people leave whole numbers unquoted.
func checkPairs(name string, value any) (map[string]string, *fault) {
	table, ok := value.(map[string]any)
	if !ok {
		return nil, faultf("%s must be a table of names and values", name)
	}
	pairs := make(map[string]string, len(table))
	for key, item := range table {
		// A fraction or a long number has lost its spelling: 3.10 is by now 3.1.
		if n, ok := item.(float64); ok && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
			item = int64(n)
		}
		switch item.(type) {
		case string, bool, int64:
			pairs[key] = fmt.Sprint(item)
		default:
			return nil, faultf("%s.%s must be text in quotes", name, key).under(key)
		}
	}
	return pairs, nil
}

func isHTTP(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
