// Package providers tests what the agent sends to each provider, and what it makes of the answers.
package providers

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

type reply = fakemodel.Reply

const chat = "openai-compatible"

var (
	wires        = []string{"anthropic", "openai", chat}
	allProviders = append([]string{"openrouter", "gemini", "ollama"}, wires...)
	done         = fakemodel.Say("done")
)

// session is one editor with one thread, in a project that has a.txt and b.txt.
type session struct {
	*harness.Project
	*harness.Editor
	t        *testing.T
	provider string
	thread   rpc.ThreadID
}

func open(t *testing.T, provider, settings string, env ...string) *session {
	p := harness.New(t, harness.Config{Provider: provider, Mode: rpc.ModeFull, Settings: settings, Env: env,
		Files: harness.Files{"a.txt": "alpha\n", "b.txt": "beta\n"}})
	s := &session{Project: p, t: t, provider: provider}
	s.connect()
	return s
}

// connect changes to a new editor with further variables, and a new thread.
func (s *session) connect(env ...string) {
	s.Editor = s.Project.Editor(harness.EditorConfig{Env: env})
	s.thread = s.Thread()
}

// each runs a test for several providers at once. In settings, PROVIDER stands for the name.
func each(t *testing.T, providers []string, settings string, test func(t *testing.T, s *session)) {
	t.Parallel()
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(t, open(t, provider, strings.ReplaceAll(settings, "PROVIDER", provider)))
		})
	}
}

func (s *session) start(replies ...reply) rpc.TurnID {
	s.t.Helper()
	return s.Editor.Start(s.thread, "go on", replies...)
}

func (s *session) run(replies ...reply) rpc.TurnID {
	s.t.Helper()
	return s.Run(s.thread, "go on", replies...)
}

// fails runs a turn that must fail with code, and returns its message.
func (s *session) fails(code rpc.FailureCode, replies ...reply) string {
	s.t.Helper()
	end := s.Ended(s.start(replies...))
	if end.Failure == nil || end.Failure.Code != code {
		s.t.Fatalf("the turn ended as %s: %+v", end.Status, end.Failure)
	}
	return end.Failure.Message
}

func (s *session) restart() {
	s.t.Helper()
	s.Kill()
	s.Editor = s.Restart()
}

func (s *session) cancel(turn rpc.TurnID) {
	s.t.Helper()
	harness.Call(s.Editor, rpc.TurnCancel, rpc.ThreadParams{ThreadID: s.thread})
	equal(s.t, "status", s.Ended(turn).Status, rpc.StatusCancelled)
}

func (s *session) update(p rpc.ThreadUpdateParams) {
	s.t.Helper()
	p.ThreadID = s.thread
	harness.Call(s.Editor, rpc.ThreadUpdate, p)
}

// said joins the texts of the thread's entries of one kind.
func (s *session) said(kind rpc.EntryKind) string { return strings.Join(s.Texts(s.thread, kind), "|") }

func (s *session) requests() int { return len(s.Model.Requests()) }

// reasoning joins the reasoning that the last request sent back.
func (s *session) reasoning() (all string) {
	for _, m := range s.LastRequest().Messages {
		all += m.Reasoning
	}
	return all
}

func images(r fakemodel.Request) (all []fakemodel.Image) {
	for _, m := range r.Messages {
		all = slices.Concat(all, m.Images)
	}
	return all
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.300q, want %.300q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
