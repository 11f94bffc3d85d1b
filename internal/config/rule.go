package config

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// What a rule can govern, besides MCP tools, which go by their own names.
const (
	RuleShell = "shell"
	RuleRead  = "read" // Every tool that reads or searches files
	RuleEdit  = "edit" // Every tool that writes files
	RuleFetch = "fetch"

	// MCPPrefix starts the name of every MCP tool.
	MCPPrefix = "mcp__"
)

// Rule is an item of permissions.allow or permissions.deny.
type Rule struct {
	Tool    string
	Pattern string // Empty matches every call.
	Prefix  bool
}

// ParseRule reads tool, tool(pattern) or tool(prefix *).
func ParseRule(text string) (Rule, error) {
	tool, pattern, open := strings.Cut(strings.TrimSpace(text), "(")
	pattern, closed := strings.CutSuffix(pattern, ")")
	if open && (!closed || strings.TrimSpace(pattern) == "") {
		return Rule{}, fmt.Errorf("the rule %q must be written tool, tool(pattern) or tool(prefix *)", text)
	}
	tool, err := ruleTool(strings.TrimSpace(tool))
	if err != nil {
		return Rule{}, err
	}
	if strings.HasPrefix(tool, MCPPrefix) {
		if open {
			return Rule{}, fmt.Errorf("the rule %q cannot have a pattern; name an MCP tool, or end the name with *", text)
		}
		tool, prefix := strings.CutSuffix(tool, "*")
		return Rule{Tool: tool, Prefix: prefix}, nil
	}
	pattern = strings.TrimSpace(pattern)
	// A deny rule that can never match must not pass for one that holds.
	switch isPath := tool == RuleRead || tool == RuleEdit; {
	case isPath && !doublestar.ValidatePattern(pattern):
		return Rule{}, fmt.Errorf(`the rule %q does not hold a valid glob; close each [ and {, or put \ before it`, text)
	case isPath:
		return Rule{Tool: tool, Pattern: pattern}, nil
	case tool == RuleFetch && (strings.Contains(pattern, "/") || strings.HasPrefix(pattern, "domain:")):
		return Rule{}, fmt.Errorf("the rule %q must name only a host, as in fetch(example.com)", text)
	}
	for _, star := range []string{" *", ":*"} {
		if head, ok := strings.CutSuffix(" "+pattern, star); ok {
			return Rule{tool, strings.TrimSpace(head), true}, nil
		}
	}
	return Rule{Tool: tool, Pattern: pattern}, nil
}

func ruleTool(name string) (string, error) {
	switch lower := strings.ToLower(name); {
	case strings.HasPrefix(lower, MCPPrefix):
		return MCPPrefix + name[len(MCPPrefix):], nil
	case lower == "read_file":
		return RuleRead, nil
	case lower == "write_file" || lower == "edit_file":
		return RuleEdit, nil
	}
	tool, bad := oneOf("tool", name, []string{RuleShell, RuleRead, RuleEdit, RuleFetch, MCPPrefix + "server__tool"})
	if bad != nil {
		return "", fmt.Errorf("a rule names an %s", bad.message)
	}
	return tool, nil
}
