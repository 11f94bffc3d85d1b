package fakemodel

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// check applies the rules that all wires share.
func (r *Request) check() error {
	if len(r.Messages) == 0 || r.Last().Role == "assistant" {
		return errors.New("the conversation must end with a user message or a tool result")
	}
	var open []string
	seen := map[string]bool{}
	for i, m := range r.Messages {
		switch {
		case m.Role == "result" && !slices.Contains(open, m.CallID):
			return fmt.Errorf("messages.%d: the result for %q has no call just before it", i, m.CallID)
		case m.Role == "result":
			open = slices.DeleteFunc(open, func(id string) bool { return id == m.CallID })
		case len(open) > 0:
			return fmt.Errorf("messages.%d: calls without results: %q", i, open)
		case m.Text == "" && len(m.Calls) == 0 && len(m.Images) == 0:
			return fmt.Errorf("messages.%d: the message is empty", i)
		}
		for j, id := range m.callIDs {
			if seen[id] || !isName(id, 40) || !isName(m.Calls[j].Name, 64) {
				return fmt.Errorf("messages.%d: call %q of %q: ids must be unique, and ids and names valid", i, id, m.Calls[j].Name)
			}
			seen[id], open = true, append(open, id)
		}
	}
	return nilUnless(len(open) > 0, "calls without results")
}

func nilUnless(broken bool, rule string) error {
	if broken {
		return errors.New(rule)
	}
	return nil
}

func (r *Request) addTool(name string, schema jsontext.Value) error {
	var s struct {
		Type string `json:"type"`
	}
	switch {
	case !isName(name, 64) || slices.Contains(r.Tools, name):
		return fmt.Errorf("tool %q: names must be unique and match ^[a-zA-Z0-9_-]{1,64}$", name)
	case json.Unmarshal(schema, &s) != nil || s.Type != "object":
		return fmt.Errorf("tool %q: the schema's type must be object", name)
	}
	r.Tools = append(r.Tools, name)
	return nil
}

func isName(s string, limit int) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return s != "" && len(s) <= limit && strings.Trim(s, allowed) == ""
}

// sign binds reasoning to this server, provider and model.
func (r *Request) sign(reasoning string) string {
	return fmt.Sprintf("sig-%x", sha256.Sum256([]byte(r.server.URL+r.Provider+r.Model+reasoning)))
}

func (r *Request) addReasoning(m *Message, reasoning, signature string) error {
	m.Reasoning += reasoning
	return nilUnless(signature != r.sign(reasoning), "Invalid `signature` in `thinking` block")
}
