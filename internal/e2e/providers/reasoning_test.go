package providers

import (
	"bytes"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func thinking(thought string) reply {
	r := harness.Together(harness.Read("a.txt"), harness.Read("b.txt"))
	r.Reasoning, r.Redacted, r.Text = thought, true, "Let me look."
	return r
}

// returned is what the server reports when thinking(thought) comes back whole and in order.
func returned(provider, thought string) string {
	switch provider {
	case "anthropic":
		return thought + "[redacted]"
	case "gemini":
		return "[signed]"
	}
	return thought
}

func TestReasoningGoesBackToItsIssuerAcrossARestart(t *testing.T) {
	each(t, allProviders, "", func(t *testing.T, s *session) {
		const thought = " I «should» read <both> files.\n"
		s.run(thinking(thought), done)
		equal(t, "within the turn", s.reasoning(), returned(s.provider, thought))
		s.restart()
		s.run(done)
		equal(t, "after a restart", s.reasoning(), returned(s.provider, thought))
		if s.provider != "gemini" {
			equal(t, "shown", s.Entries(s.thread, rpc.KindAssistant)[0].Reasoning, strings.TrimSpace(thought))
		}
	})
}

func TestAThreadMovesBetweenModelsAndEachSeesOnlyItsOwnReasoning(t *testing.T) {
	t.Parallel()
	s := open(t, "anthropic", "")
	order := []string{"anthropic", "openai", "gemini", "openrouter", "ollama"}
	var env []string
	for _, provider := range order {
		env = append(env, s.Model.Env(provider)...)
	}
	s.connect(env...)
	for _, provider := range order {
		s.update(rpc.ThreadUpdateParams{Model: provider + "/scripted"})
		s.run(thinking("by "+provider), done)
	}
	for _, provider := range order {
		s.update(rpc.ThreadUpdateParams{Model: provider + "/scripted"})
		s.run(done)
		last := s.LastRequest()
		equal(t, provider, s.reasoning(), returned(provider, "by "+provider))
		equal(t, "results", strings.Count(last.Text(), "alpha"), len(order))
		key := "Bearer dummy-" + provider + "-key"
		if provider == "ollama" {
			key = ""
		}
		equal(t, "key", last.Header.Get("Authorization"), key)
	}
	s.update(rpc.ThreadUpdateParams{Model: "anthropic/another"})
	s.run(done)
	equal(t, "another model", s.reasoning(), "")
}

func TestReasoningCancelledBeforeItsSignatureIsNotSentBack(t *testing.T) {
	each(t, []string{"anthropic", "openai", "openrouter"}, "", func(t *testing.T, s *session) {
		turn := s.start(reply{Reasoning: "half a thought", Hold: "never"})
		equal(t, "delta", harness.Await(s.Editor, rpc.TurnDelta, nil).Kind, rpc.DeltaReasoning)
		s.cancel(turn)
		s.run(done)
		harness.Lacks(t, string(s.LastRequest().Body), "half a thought")
	})
}

func TestRefusedReasoningIsLeftOutOnceAndForAll(t *testing.T) {
	each(t, []string{"anthropic", "openai", "gemini", chat}, "", func(t *testing.T, s *session) {
		refusal := reply{Status: 400, Error: "Invalid `signature` in `thinking` block"}
		s.run(thinking("stale"), refusal, done)
		equal(t, "on the retry", s.reasoning(), "")
		harness.Contains(t, s.fails(rpc.FailProvider, refusal), "signature")
		equal(t, "on the next turn", s.reasoning(), "")
		equal(t, "requests", s.requests(), 4)
	})
}

func TestEffortIsFittedToTheModel(t *testing.T) {
	t.Parallel()
	s := open(t, "anthropic", "")
	s.connect(append(s.Model.Env("openai"), s.Model.Env("openrouter")...)...)
	for _, tc := range []struct{ model, effort, want, never string }{
		{"anthropic/claude-sonnet-5-5", "", `"thinking":{"type":"adaptive"`, `"output_config"`},
		{"anthropic/claude-sonnet-4-6", "xhigh", `"output_config":{"effort":"high"}`, "budget_tokens"},
		{"anthropic/claude-haiku-4-5", "medium", `"budget_tokens":8192`, "adaptive"},
		{"openai/gpt-6.2-sol", "none", `"reasoning":{"effort":"low"`, `"store":true`},
		{"openai/gpt-4o", "high", `"store":false`, `"reasoning"`},
		{"openrouter/anthropic/claude-sonnet-5.5", "max", `"reasoning":{"effort":"max"},"cache_control"`, "reasoning_effort"},
		{chat + "/local", "minimal", `"reasoning_effort":"minimal"`, "cache_control"},
	} {
		s.update(rpc.ThreadUpdateParams{Model: tc.model, Effort: &tc.effort})
		s.run(done)
		harness.Contains(t, string(s.LastRequest().Body), tc.want)
		harness.Lacks(t, string(s.LastRequest().Body), tc.never)
	}
}

func TestEachRequestStartsWithTheBytesOfTheLast(t *testing.T) {
	each(t, allProviders, "", func(t *testing.T, s *session) {
		s.run(thinking("first"), harness.Edit("a.txt", "alpha", "omega"), done)
		equal(t, "connection", s.Request(3).Remote, s.Request(1).Remote)
		s.update(rpc.ThreadUpdateParams{Mode: rpc.ModePlan})
		s.run(thinking("second"), done)
		s.restart()
		s.update(rpc.ThreadUpdateParams{Mode: rpc.ModeAsk})
		s.run(done)
		var before []byte
		for i, request := range s.Model.Requests() {
			upToSettings, _, found := bytes.Cut(request.Body, []byte(`],"stream":true`))
			if !found || !bytes.HasPrefix(upToSettings, before) {
				t.Errorf("request %d does not extend the one before it", i+1)
			}
			before = upToSettings
		}
		if marker := map[string]string{"anthropic": "cache_control", "openai": "prompt_cache_key"}[s.provider]; marker != "" {
			harness.Contains(t, string(s.LastRequest().Body), marker)
		}
	})
}
