package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const serversKey = "mcpServers"

// parseMCPJSON reads the file that other agents read too, so it passes over
// their keys and reports only those that look like a slip for one of ours.
func parseMCPJSON(text []byte) ([]setting, *fault) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	var doc any
	if err := json.Unmarshal(text, &doc); err != nil {
		bad := &fault{line: 1, message: "this is not valid JSON, which has no comments or trailing commas"}
		if at, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			bad.line, bad.message = lineAt(text, at.ByteOffset), fmt.Sprint(bad.message, ": ", at.Err)
		}
		return nil, bad
	}
	settings, bad := serversOf(doc)
	if bad != nil {
		bad.line = jsonLine(text, bad.path)
	}
	return settings, bad
}

func serversOf(doc any) ([]setting, *fault) {
	top, ok := doc.(map[string]any)
	if !ok {
		return nil, faultf(`expected an object such as {%q: {"name": {"command": "program"}}}`, serversKey)
	}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		if strings.EqualFold(key, serversKey) {
			if servers, ok := top[key].(map[string]any); ok {
				dropForeign(servers)
			}
			settings, bad := settingsOf([]string{"mcp_servers"}, reflect.TypeFor[map[string]MCPServer](), top[key])
			if bad != nil {
				bad.message = strings.ReplaceAll(bad.message, "mcp_servers", key)
				bad.under(key)
			}
			return settings, bad
		}
		if distance(key, serversKey) <= 4 {
			return nil, faultf("unknown setting %q; did you mean %q?", key, serversKey).under(key)
		}
	}
	return nil, nil
}

// dropForeign removes disabled servers, and the keys that only other agents know.
func dropForeign(servers map[string]any) {
	ours := namesOf(reflect.TypeFor[MCPServer]())
	for name, value := range servers {
		server, _ := value.(map[string]any)
		if server["disabled"] == true || server["enabled"] == false {
			delete(servers, name)
		}
		maps.DeleteFunc(server, func(key string, value any) bool {
			best, edits := nearest(strings.ToLower(key), ours)
			return value == nil || edits > len(best)/3
		})
	}
}

func jsonLine(text []byte, want []string) int {
	for d := jsontext.NewDecoder(bytes.NewReader(text)); ; {
		if _, err := d.ReadToken(); err != nil {
			return 1
		}
		if d.StackDepth() <= len(want)+1 && slices.Equal(slices.Collect(d.StackPointer().Tokens()), want) {
			return lineAt(text, d.InputOffset())
		}
	}
}

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n"))
}

// serverSetting joins the settings of the server at path into one.
func serverSetting(path []string, parts []setting) ([]setting, *fault) {
	var server MCPServer
	for _, s := range parts {
		assign(reflect.ValueOf(&server).Elem(), s.path[len(path):], s.value)
	}
	if (server.Command == "") == (server.URL == "") {
		return nil, faultf("the MCP server %q needs exactly one of command and url", path[1])
	}
	return []setting{{path, server}}, nil
}

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(?:env:)?(\w+)(:-([^}]*))?\}`) })

// Expand replaces ${NAME} and ${NAME:-default} in every value. It runs when the
// server starts, so that a variable that is not set fails that server alone. The
// same input gives the same error.
func (s MCPServer) Expand(env Env) (MCPServer, error) {
	var unset []string
	expand := func(text string) string {
		return variable().ReplaceAllStringFunc(text, func(use string) string {
			m := variable().FindStringSubmatch(use)
			value, set := env.Lookup(m[1])
			if value == "" && m[2] != "" {
				return m[3]
			} else if !set {
				unset = append(unset, m[1])
			}
			return value
		})
	}
	out := MCPServer{expand(s.Command), nil, map[string]string{}, expand(s.URL), map[string]string{}}
	for _, arg := range s.Args {
		out.Args = append(out.Args, expand(arg))
	}
	for name, value := range s.Env {
		out.Env[name] = expand(value)
	}
	for name, value := range s.Headers {
		out.Headers[name] = expand(value)
	}
	if len(unset) > 0 {
		return out, fmt.Errorf("the variable %s is not set; set it, or write ${%[1]s:-default}", slices.Min(unset))
	} else if out.Command == "" && !isHTTP(out.URL) {
		return out, errors.New("its url must start with http:// or https://")
	}
	return out, nil
}
