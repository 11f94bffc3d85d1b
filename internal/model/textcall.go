package model

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// isCallAsText reports whether a whole reply is a tool call in a chat
// template's own syntax, which the server should have parsed.
func isCallAsText(reply string, tools []Tool) bool {
	if len(tools) == 0 {
		return false
	}
	reply = strings.TrimSpace(reply)
	if fenced, ok := strings.CutPrefix(reply, "```"); ok && strings.HasSuffix(fenced, "```") {
		_, reply, _ = strings.Cut(strings.TrimSuffix(fenced, "```"), "\n")
		reply = strings.TrimSpace(reply)
	}
	if strings.TrimRight(reply, ">}]") == reply {
		return false
	}
	for _, opening := range []string{"<tool_call>", "<tools>", "<function", "<invoke ", "[TOOL_CALLS]", "<|python_tag|>", "<|tool_call", "<｜tool▁call"} {
		if strings.HasPrefix(reply, opening) {
			return true
		}
	}
	return gjson.Valid(reply) && slices.ContainsFunc(gjson.GetMany(reply, "name", "0.name", "function.name", "tool"), func(name gjson.Result) bool {
		return slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == name.Str })
	})
}
