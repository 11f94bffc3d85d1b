package providers

import (
	"slices"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestErrorsInAndBeforeTheStreamAreRetriedAndPartialTextIsDropped(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		s.run(reply{Text: "partial", Error: "Overloaded"}, reply{Status: 529, Raw: "<h1>busy</h1>"}, done)
		retries := harness.All(s.Editor, rpc.TurnRetrying)
		if len(retries) != 2 || retries[0].WaitMs < 250 || retries[1].WaitMs < 500 || retries[1].Attempt != 2 {
			t.Fatalf("retries: %+v", retries)
		}
		harness.Contains(t, retries[0].Reason, "Overloaded")
		harness.Contains(t, retries[1].Reason, "529")
		methods := s.Methods()
		equal(t, "the delta precedes the retry", slices.Index(methods, string(rpc.TurnDelta)) < slices.Index(methods, string(rpc.TurnRetrying)), true)
		equal(t, "answer", s.said(rpc.KindAssistant), "done")
		equal(t, "the request again", string(s.Request(3).Body), string(s.Request(1).Body))
	})
}

func TestCommentsAndAUsageChunkWithNoChoicesAreNeitherTextNorAnEnd(t *testing.T) {
	t.Parallel()
	s := open(t, chat, "")
	const start = ": working\n\n" + `data: {"choices":[],"usage":{"prompt_tokens":7000,"completion_tokens":3}}` + "\n\n: working\n\n"
	cut := raw(`{"choices":[{"delta":{"content":"partial"}}]}`, `{"error":{"code":503,"message":"gone away"}}`)
	whole := raw(`{"choices":[{"delta":{"content":"whole"},"finish_reason":"stop"}]}`)
	end := s.Completed(s.start(reply{Raw: start + cut.Raw}, reply{Raw: start + whole.Raw}))
	harness.Contains(t, harness.Await(s.Editor, rpc.TurnRetrying, nil).Reason, "503: gone away")
	equal(t, "answer", s.said(rpc.KindAssistant), "whole")
	equal(t, "input", end.Usage.InputTokens, 7000)
}

func TestRetriesRunOut(t *testing.T) {
	t.Parallel()
	s := open(t, "anthropic", "")
	busy := reply{Status: 503, RetryAfter: "0.001", Error: "busy\x1b[2J\nnow"}
	harness.Contains(t, s.fails(rpc.FailProvider, slices.Repeat([]reply{busy}, 7)...), "503: busy [2J now", "resume")
	equal(t, "requests", s.requests(), 6)
	waits := harness.All(s.Editor, rpc.TurnRetrying)
	equal(t, "the waits vary", slices.ContainsFunc(waits, func(w rpc.RetryingParams) bool { return w.WaitMs != waits[0].WaitMs }), true)
}

func TestShortWaitsAreHonouredAndCanBeCancelled(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		s.run(reply{Status: 429, RetryAfter: "1"}, done)
		equal(t, "waited a second", s.Request(2).Arrived.Sub(s.Request(1).Arrived).Seconds() >= 1, true)
		turn := s.start(reply{Status: 429, RetryAfter: "59"})
		wait := harness.Await(s.Editor, rpc.TurnRetrying, func(p rpc.RetryingParams) bool { return p.TurnID == turn }).WaitMs
		equal(t, "seconds shown", wait/1000, 59)
		s.cancel(turn)
		equal(t, "requests", s.requests(), 3)
	})
}

func TestLongWaitsAndQuotasFailATurnThatCanBeResumed(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		harness.Contains(t, s.fails(rpc.FailProvider, reply{Status: 429, RetryAfter: "86400"}), "24h")
		harness.Contains(t, s.fails(rpc.FailProvider, reply{Status: 429, RetryAfter: "2", Error: "You exceeded your current quota."}), "quota", "balance")
		equal(t, "retries", len(harness.All(s.Editor, rpc.TurnRetrying)), 0)
		s.Model.Script(done)
		s.Completed(harness.Call(s.Editor, rpc.TurnResume, rpc.ThreadParams{ThreadID: s.thread}).TurnID)
		equal(t, "answer", s.said(rpc.KindAssistant), "done")
	})
}

func TestKeepAlivesAreNotProgress(t *testing.T) {
	each(t, wires, "[providers.PROVIDER]\nstall_seconds = 1", func(t *testing.T, s *session) {
		turn := s.start(reply{Text: "partial", Stall: true})
		harness.Contains(t, harness.Await(s.Editor, rpc.TurnRetrying, nil).Reason, "no progress for 1s")
		s.Completed(turn)
		harness.Lacks(t, s.said(rpc.KindAssistant), "partial")
	})
}

func TestAWrongAddressIsNamed(t *testing.T) {
	t.Parallel()
	s := open(t, chat, "")
	harness.Contains(t, s.fails(rpc.FailProvider, reply{Raw: "<html>Welcome</html>"}), "not an event stream", "address")
	s.Model.Close()
	harness.Contains(t, s.fails(rpc.FailProvider), "127.0.0.1", "server is running")
	s.connect("OPENAI_BASE_URL=")
	harness.Contains(t, s.fails(rpc.FailProvider), "set OPENAI_BASE_URL")
}
