package client

import (
	"testing"

	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestAStreamShowsEachWordOnce(t *testing.T) {
	words := []string{1: "a ", 2: "b ", 3: "c ", 4: "d"}
	for name, c := range map[string]struct {
		joined *rpc.Partial
		seqs   []int
	}{
		"every delta":     {nil, []int{1, 2, 3, 4}},
		"no delta":        {nil, nil},
		"one missed":      {nil, []int{1, 3, 4}},
		"the first gone":  {nil, []int{2, 3, 4}},
		"the last missed": {nil, []int{1, 2}},
		"joined late":     {&rpc.Partial{Text: "a b ", Seq: 2}, []int{2, 3, 4}},
	} {
		var s Stream
		shown, _ := s.Join(rpc.ThreadReadResult{Thread: rpc.Thread{TurnID: "t"}, Partial: c.joined})
		for _, seq := range c.seqs {
			if s.Delta(rpc.Delta{TurnID: "t", Kind: rpc.DeltaText, Seq: seq, Text: words[seq]}) {
				shown += words[seq]
			}
		}
		if rest, _ := s.Rest(rpc.Entry{Text: "a b c d"}); shown+rest != "a b c d" {
			t.Errorf("%s: showed %q", name, shown+rest)
		}
	}
}

func TestAStreamJoinedInMidThoughtShowsItOnce(t *testing.T) {
	var s Stream
	_, shown := s.Join(rpc.ThreadReadResult{Thread: rpc.Thread{TurnID: "t"}, Partial: &rpc.Partial{Reasoning: "a ", Seq: 1}})
	s.Delta(rpc.Delta{TurnID: "t", Kind: rpc.DeltaReasoning, Seq: 2, Text: "b "})
	if _, rest := s.Rest(rpc.Entry{Reasoning: "a b c"}); shown != "a " || rest != "c" {
		t.Errorf("showed %q, and at the end %q", shown, rest)
	}
}
