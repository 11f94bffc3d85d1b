package model

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// details are OpenRouter's reasoning_details. A block's words arrive in
// fragments and its signature last, and it has to go back as one block.
type details []*detail

type detail struct {
	members map[string]jsontext.Value
	field   string // The member that streams, or "" for a block that comes whole.
	words   strings.Builder
}

func (d *details) add(raw jsontext.Value) {
	var members map[string]jsontext.Value
	if decode(raw, &members) != nil || members == nil {
		return
	}
	field := map[string]string{`"reasoning.text"`: "text", `"reasoning.summary"`: "summary"}[string(members["type"])]
	if n := len(*d); n == 0 || !(*d)[n-1].continuesWith(field, members) {
		*d = append(*d, &detail{members: members, field: field})
	}
	last := (*d)[len(*d)-1]
	for name, value := range members {
		var words string
		if name == field && decode(value, &words) == nil {
			last.words.WriteString(words)
		}
		if isFilled(value) || last.members[name] == nil {
			last.members[name] = value
		}
	}
}

func (d *detail) continuesWith(field string, members map[string]jsontext.Value) bool {
	return field != "" && field == d.field && !isFilled(d.members["signature"]) && bytes.Equal(d.members["index"], members["index"])
}

func isFilled(v jsontext.Value) bool { return v != nil && string(v) != "null" && string(v) != `""` }

func (d details) appendTo(t text) text {
	for _, block := range d {
		t = t.next("{")
		for _, name := range slices.Sorted(maps.Keys(block.members)) {
			if t = t.next("").quote(name).raw(":"); name == block.field && block.words.Len() > 0 {
				t = t.quote(block.words.String())
			} else {
				t = append(t, block.members[name]...)
			}
		}
		t = t.raw("}")
	}
	return t
}
