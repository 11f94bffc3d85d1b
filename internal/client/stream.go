package client

import (
	"strings"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// A Stream turns deltas, and the entries that replace them, into text for a
// view that can only append. Once a delta has been missed it holds back the
// rest, and the entry supplies it.
type Stream struct {
	turn            rpc.TurnID
	seq             int
	missed          bool
	text, reasoning strings.Builder
}

// Join starts the stream from a thread that was read while it ran, and returns what has streamed so far.
func (s *Stream) Join(page rpc.ThreadReadResult) (text, reasoning string) {
	if page.Partial == nil {
		return "", ""
	}
	s.turn, s.seq = page.Thread.TurnID, page.Partial.Seq
	s.text.WriteString(page.Partial.Text)
	s.reasoning.WriteString(page.Partial.Reasoning)
	return page.Partial.Text, page.Partial.Reasoning
}

// Delta reports whether to show d.
func (s *Stream) Delta(d rpc.Delta) bool {
	if d.TurnID != s.turn {
		s.turn, s.seq = d.TurnID, 0
	}
	if d.Seq <= s.seq {
		return false
	}
	s.missed, s.seq = s.missed || d.Seq > s.seq+1, d.Seq
	switch {
	case d.Kind == rpc.DeltaToolOutput:
	case s.missed:
		return false
	case d.Kind == rpc.DeltaReasoning:
		s.reasoning.WriteString(d.Text)
	default:
		s.text.WriteString(d.Text)
	}
	return true
}

// Rest returns what an assistant entry holds beyond the deltas that were shown.
func (s *Stream) Rest(e rpc.Entry) (text, reasoning string) {
	defer s.Drop()
	return beyond(e.Text, s.text.String()), beyond(e.Reasoning, s.reasoning.String())
}

// Drop forgets what has streamed since the last entry.
func (s *Stream) Drop() {
	s.text.Reset()
	s.reasoning.Reset()
	s.missed = false
}

func beyond(whole, shown string) string {
	if rest, ok := strings.CutPrefix(whole, shown); ok {
		return rest
	}
	if strings.TrimSpace(whole) == strings.TrimSpace(shown) {
		return ""
	}
	return "\n\n" + whole
}
