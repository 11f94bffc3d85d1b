package model

import (
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// state is the stored form of Message.State.
type state struct {
	Issuer string `json:"issuer"`
	Parts  []part `json:"parts,omitzero"`
	// Fields are the members that Chat Completions wants back on the message, as an object.
	Fields jsontext.Value `json:"fields,omitzero"`
}

type partKind string

const (
	textPart      partKind = "text"
	callPart      partKind = "call"
	reasoningPart partKind = "reasoning"
)

// part is one block of a reply. Text and calls are in the message, and a part only marks their place.
type part struct {
	Kind   partKind `json:"kind"`
	Length uint32   `json:"length,omitzero"` // Of text, in bytes.
	Phase  string   `json:"phase,omitzero"`  // Of text, in Responses.
	// Raw is a whole block of reasoning, or a call's extra_content.
	Raw jsontext.Value `json:"raw,omitzero"`
}

// parseState returns an empty state for one that is damaged or another's.
func parseState(data jsontext.Value, issuer string) state {
	var s state
	if json.Unmarshal(data, &s) != nil || s.Issuer != issuer {
		return state{}
	}
	return s
}

func (s *state) signed() bool {
	return s.Fields != nil || slices.ContainsFunc(s.Parts, func(p part) bool { return p.Raw != nil })
}

// block is a part with its content.
type block struct {
	part
	text string
	call Call
}

// layout returns the state's parts if they still fit the message, and otherwise text and then calls.
func (v *view) layout() []part {
	length, calls := uint64(0), 0
	for _, p := range v.state.Parts {
		switch p.Kind {
		case callPart:
			calls++
		case textPart:
			length += uint64(p.Length)
		}
	}
	if length == uint64(len(v.Text)) && calls == len(v.Calls) {
		return v.state.Parts
	}
	return append([]part{{Kind: textPart, Length: uint32(len(v.Text))}}, slices.Repeat([]part{{Kind: callPart}}, len(v.Calls))...)
}

// blocks yields an assistant message in the order in which it was issued. It
// leaves out what providers refuse: blank text, and reasoning that nothing follows.
func (v *view) blocks() iter.Seq[block] {
	return func(yield func(block) bool) {
		var waiting []block
		rest, calls := v.Text, 0
		for _, p := range v.layout() {
			b := block{part: p}
			switch p.Kind {
			case textPart:
				if b.text, rest = rest[:p.Length], rest[p.Length:]; isBlank(b.text) {
					continue
				}
			case callPart:
				b.call = v.call(calls)
				calls++
			default:
				if p.Raw != nil {
					waiting = append(waiting, b)
				}
				continue
			}
			for _, b := range append(waiting, b) {
				if !yield(b) {
					return
				}
			}
			waiting = nil
		}
	}
}
