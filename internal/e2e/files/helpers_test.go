// Package files tests the file tools, editors' buffers and instructions through the built binary.
package files

import (
	"testing"
	"unicode/utf16"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// session is one thread in one editor, in a mode that asks for nothing.
type session struct {
	*harness.Project
	e      *harness.Editor
	thread rpc.ThreadID
	turn   rpc.TurnID // The latest.
}

func start(t *testing.T, files harness.Files, editor ...harness.EditorConfig) *session {
	t.Helper()
	t.Parallel()
	p := harness.New(t, harness.Config{Files: files, Mode: "full"})
	e := p.Editor(editor...)
	return &session{Project: p, e: e, thread: e.Thread()}
}

// call runs a turn of one call, and returns what the model was told.
func (s *session) call(status rpc.CallStatus, reply fakemodel.Reply) string {
	s.T.Helper()
	s.turn = s.e.Run(s.thread, "go", reply, fakemodel.Say("done"))
	text := s.LastRequest().Last().Text
	if got := s.e.Results(s.turn)[0].Result.Status; got != status {
		s.T.Errorf("%.200v ended as %s, want %s: %.2000s", reply.Calls, got, status, text)
	}
	return text
}

// ok makes a call that must succeed and tell the model each of the parts.
func (s *session) ok(reply fakemodel.Reply, parts ...string) string {
	s.T.Helper()
	text := s.call(rpc.CallCompleted, reply)
	harness.Contains(s.T, text, parts...)
	return text
}

// fails is ok for a call that must fail.
func (s *session) fails(reply fakemodel.Reply, parts ...string) string {
	s.T.Helper()
	text := s.call(rpc.CallFailed, reply)
	harness.Contains(s.T, text, parts...)
	return text
}

// gives makes a call that must tell the model exactly this.
func (s *session) gives(reply fakemodel.Reply, want string) {
	s.T.Helper()
	if got := s.ok(reply); got != want {
		s.T.Errorf("%.200v gave:\n%.2000s\nwant:\n%s", reply.Calls, got, want)
	}
}

// ask starts a turn in a thread that asks, and returns its first approval.
func (s *session) ask(replies ...fakemodel.Reply) rpc.Approval {
	s.T.Helper()
	s.thread = s.e.Thread("ask")
	s.turn = s.e.Start(s.thread, "go", append(replies, fakemodel.Say("done"))...)
	return s.e.Approval()
}

// use is a call with arguments given as names and values in turn.
func use(tool string, pairs ...any) fakemodel.Reply {
	args := harness.Args{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i].(string)] = pairs[i+1]
	}
	return fakemodel.Use(tool, args)
}

func utf16LE(text string) string {
	data := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}
