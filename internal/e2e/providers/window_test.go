package providers

import (
	"math"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// fill runs turns that together hold about 24,000 tokens.
func (s *session) fill() {
	s.t.Helper()
	for range 8 {
		s.run(fakemodel.Say(strings.Repeat("many words. ", 1000)))
	}
}

func (s *session) refusals() (n int) {
	for _, r := range s.Model.Requests() {
		if r.Refused != "" {
			n++
		}
	}
	return n
}

func TestOverflowCompactsAndRetries(t *testing.T) {
	each(t, append([]string{"gemini"}, wires...), "", func(t *testing.T, s *session) {
		s.fill()
		s.Model.SetWindow(24_000)
		s.run(done)
		compactions := s.Entries(s.thread, rpc.KindCompaction)
		if len(compactions) != 1 || compactions[0].Compaction.Trigger != rpc.CompactOverflow {
			t.Fatalf("compactions: %+v", compactions)
		}
		if s.provider != "openai" { // Its error gives no figure.
			equal(t, "window", s.State(s.thread).ContextWindow, 24_000)
		}
	})
}

func TestASecondOverflowFailsTheTurn(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		s.fill()
		overflow := reply{Status: 400, Error: "Input is too long for requested model."}
		s.fails(rpc.FailContextLimit, overflow, overflow, done)
		equal(t, "requests", s.requests(), 10)
	})
}

func TestOutputLimitLeavesRoomForTheInput(t *testing.T) {
	each(t, wires, "[models.\"PROVIDER/scripted\"]\nwindow = 40000\nmax_output = 18000", func(t *testing.T, s *session) {
		s.Model.SetWindow(40_000)
		s.fill()
		s.run(done)
		equal(t, "first limit", s.Request(1).MaxTokens, 18_000)
		equal(t, "last limit is lower", s.LastRequest().MaxTokens < 16_000, true)
		equal(t, "refusals", s.refusals(), 0)
		equal(t, "compactions", len(s.Entries(s.thread, rpc.KindCompaction)), 0)
	})
}

func TestAnOutputLimitThatAloneOverflowsIsLowered(t *testing.T) {
	each(t, []string{"anthropic", chat}, "[models.\"PROVIDER/scripted\"]\nmax_output = 32000", func(t *testing.T, s *session) {
		s.Model.SetWindow(20_000)
		s.run(done)
		s.run(done)
		equal(t, "refusals", s.refusals(), 1)
		equal(t, "compactions", len(s.Entries(s.thread, rpc.KindCompaction)), 0)
	})
}

func TestOllamaIsBudgetedAgainstTheWindowThatItServes(t *testing.T) {
	t.Parallel()
	s := open(t, "ollama", "[models.\"ollama/scripted\"]\nwindow = 128000")
	s.Model.SetWindow(16_384)
	s.fill()
	equal(t, "window", s.State(s.thread).ContextWindow, 16_384)
	equal(t, "compacted", len(s.Entries(s.thread, rpc.KindCompaction)) > 0, true)
	s.Model.SetWindow(2048)
	harness.Contains(t, s.fails(rpc.FailContextLimit), "OLLAMA_CONTEXT_LENGTH")
}

func TestUsageIsPricedOrElseEstimated(t *testing.T) {
	each(t, wires, "[models.\"PROVIDER/scripted\"]\ninput_price = 2\noutput_price = 10", func(t *testing.T, s *session) {
		got := s.Completed(s.start(reply{Text: "done", Usage: &fakemodel.Usage{Input: 1000, Output: 100, CacheRead: 3000}})).Usage
		got.Cost = math.Round(got.Cost*1e6) / 1e6
		equal(t, "usage", got, rpc.Usage{InputTokens: 1000, OutputTokens: 100, CacheReadTokens: 3000, Cost: 0.009})
		got = s.Completed(s.start(reply{Text: "done", NoUsage: true})).Usage
		if sent := s.LastRequest().Tokens; got.InputTokens < sent/2 || got.InputTokens > sent*2 || got.OutputTokens == 0 || got.Cost == 0 {
			t.Errorf("%d tokens were estimated as %+v", sent, got)
		}
	})
}
