package model

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	maxReplySize  = 64 << 20
	maxReplyParts = 512 // Each open call is part of every commit of its turn.

	declinedWarning = "The provider stopped this reply under its content policy."
)

// assembly gathers a reply from the events of any wire.
type assembly struct {
	onDelta         func(rpc.DeltaKind, string)
	text, reasoning strings.Builder
	parts           []*piece
	fields          func() jsontext.Value
	usage           rpc.Usage
	warning         string
	// size grows with whatever counts as progress.
	size      int
	truncated bool
	finished  bool // The model has said why it stopped.
	closed    bool // No event follows.
}

// piece is a part that is still streaming.
type piece struct {
	part
	index     int // The wire's number for it.
	id, name  string
	content   strings.Builder // A call's arguments, or signed reasoning.
	signature string
}

func (a *assembly) open(kind partKind, index int) *piece {
	p := &piece{part: part{Kind: kind}, index: index}
	a.parts = append(a.parts, p)
	a.size++
	return p
}

// find returns the latest piece of this kind and index, or nil.
func (a *assembly) find(kind partKind, index int) *piece {
	for _, p := range slices.Backward(a.parts) {
		if p.Kind == kind && p.index == index {
			return p
		}
	}
	return nil
}

// at is find, but opens a piece that the server did not announce.
func (a *assembly) at(kind partKind, index int) *piece {
	if p := a.find(kind, index); p != nil {
		return p
	}
	return a.open(kind, index)
}

func (a *assembly) addText(index int, s string) {
	if s != "" {
		a.at(textPart, index).Length += uint32(len(s))
		a.show(&a.text, rpc.DeltaText, s)
	}
}

func (a *assembly) addReasoning(s string) {
	if s != "" {
		a.show(&a.reasoning, rpc.DeltaReasoning, s)
	}
}

// breakReasoning starts a new paragraph if there is one before it.
func (a *assembly) breakReasoning() {
	if a.reasoning.Len() > 0 && !strings.HasSuffix(a.reasoning.String(), "\n\n") {
		a.addReasoning("\n\n")
	}
}

func (a *assembly) show(into *strings.Builder, kind rpc.DeltaKind, s string) {
	into.WriteString(s)
	if a.size += len(s); a.onDelta != nil {
		a.onDelta(kind, s)
	}
}

func (a *assembly) extend(p *piece, s string) {
	p.content.WriteString(s)
	a.size += len(s)
}

func (a *assembly) finish(truncated, declined bool) {
	a.finished, a.truncated = true, truncated
	if a.size++; declined {
		a.warning = declinedWarning
	}
}

// setTotalUsage is for wires whose count of input includes cached tokens.
func (a *assembly) setTotalUsage(input, output int, cache cacheUsage) {
	a.usage = rpc.Usage{InputTokens: max(input-cache.Read-cache.Written, 0), OutputTokens: output, CacheReadTokens: cache.Read, CacheWriteTokens: cache.Written}
}

type cacheUsage struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

// reply goes by the calls that are present, whatever the reason for stopping was called.
func (a *assembly) reply(issuer string) Reply {
	r := Reply{Text: a.text.String(), Reasoning: strings.TrimSpace(a.reasoning.String()), Usage: a.usage, Truncated: a.truncated, Warning: a.warning}
	s := state{Issuer: issuer}
	if a.fields != nil {
		s.Fields = a.fields()
	}
	for _, p := range a.parts {
		args := p.content.String()
		switch {
		case p.Kind == reasoningPart && p.Raw == nil: // It was never signed.
			continue
		case p.Kind != callPart:
		case (a.truncated || a.warning != "") && !isObject(args), p.name == "" && args == "":
			continue
		case isBlank(args):
			r.Calls = append(r.Calls, Call{p.id, p.name, "{}"})
		default:
			r.Calls = append(r.Calls, Call{p.id, p.name, args})
		}
		s.Parts = append(s.Parts, p.part)
	}
	if s.signed() || slices.ContainsFunc(s.Parts, func(p part) bool { return p.Phase != "" }) {
		r.State, _ = json.Marshal(s, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	}
	return r
}
