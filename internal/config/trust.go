package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// applyProject applies the project's files, leaving out what needs trust and lacks it.
func (c *Config) applyProject(files []file, trusted func(hash string) bool) {
	var all, safe []setting
	var waiting Untrusted
	hash := sha256.New()
	for _, f := range files {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(f.text), f.text) // A hash takes every write.
		before := len(waiting.Settings)
		for _, s := range f.settings {
			if all = append(all, s); c.safe(s) {
				safe = append(safe, s)
			} else {
				waiting.Settings = append(waiting.Settings, s.describe()...)
			}
		}
		if len(waiting.Settings) > before {
			waiting.Files = append(waiting.Files, f.path)
		}
	}
	waiting.Hash = hex.EncodeToString(hash.Sum(nil))
	if len(waiting.Settings) > 0 && (trusted == nil || !trusted(waiting.Hash)) {
		all, c.Untrusted = safe, &waiting
	}
	c.apply(all)
}

// safe reports whether a stranger may lay s over the user's settings c. What is
// not listed here needs trust, so a new setting starts out needing it.
func (c *Config) safe(s setting) bool {
	switch dotted(s.path) {
	case "effort", "permissions.deny", "sandbox.hide":
		return true
	case "auto_title":
		return c.AutoTitle || s.value == false
	case "mode":
		return slices.Index(modes, fmt.Sprint(s.value)) <= slices.Index(modes, c.Mode)
	case "model", "small_model": // Another provider is another endpoint.
		provider, _, _ := strings.Cut(fmt.Sprint(s.value), "/")
		return c.Model == "" && c.Env.Get("AGENT_LSP_MODEL") == "" && s.path[0] == "model" ||
			strings.HasPrefix(c.Model, provider+"/") || strings.HasPrefix(c.Env.Get("AGENT_LSP_MODEL"), provider+"/")
	case "limits.steps":
		return within(s, c.Limits.Steps, false)
	case "limits.agent_depth":
		return within(s, c.Limits.AgentDepth, false)
	case "limits.agents":
		return within(s, c.Limits.Agents, false)
	case "limits.cost":
		return within(s, c.Limits.Cost, true)
	case "limits.context_messages":
		return within(s, c.Limits.ContextMessages, true)
	case "limits.approval_seconds":
		return within(s, c.Limits.ApprovalSeconds, true)
	}
	// Prices are left out, since low ones would defeat limits.cost.
	return s.path[0] == "models" && (s.path[2] == "window" || s.path[2] == "max_output")
}

func within[N int | float64](s setting, limit N, zeroIsNone bool) bool {
	n, _ := s.value.(N)
	if zeroIsNone && (n == 0 || limit == 0) {
		return limit == 0
	}
	return n <= limit
}

// describe says what trusting s would allow. Values are quoted, so a file
// cannot hide part of a command behind control characters.
func (s setting) describe() []string {
	name := strconv.Quote(dotted(s.path))
	name = name[1 : len(name)-1]
	switch v := s.value.(type) {
	case MCPServer:
		if v.URL != "" {
			return []string{fmt.Sprintf("%s connects to %q%s", name, v.URL, with("headers", v.Headers))}
		}
		return []string{fmt.Sprintf("%s runs %q%s", name, strings.Join(append([]string{v.Command}, v.Args...), " "), with("variables", v.Env))}
	case []string:
		var lines []string
		for _, item := range v {
			lines = append(lines, fmt.Sprintf("%s adds %q", name, item))
		}
		return lines
	}
	return []string{fmt.Sprintf("%s = %#v", name, s.value)}
}

func with(what string, pairs map[string]string) string {
	var list []string
	for name, value := range pairs {
		list = append(list, name+"="+value)
	}
	if slices.Sort(list); len(list) == 0 {
		return ""
	}
	return fmt.Sprintf(" with the %s %q", what, list)
}
