// Package scenario runs the txtar files in the project's testdata folder, whose
// README lists the commands. Each runs once for each wire format.
package scenario

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"mvdan.cc/sh/v3/shell"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestScenarios(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(harness.ModuleRoot(), "testdata", "*.txtar"))
	if len(paths) == 0 {
		t.Fatal("there are no scenarios")
	}
	for _, path := range paths {
		for _, provider := range []string{"anthropic", "openai", "openai-compatible"} {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+provider, func(t *testing.T) {
				t.Parallel()
				play(t, path, provider)
			})
		}
	}
}

type scenario struct {
	*testing.T
	p        *harness.Project
	e        *harness.Editor
	thread   rpc.ThreadID
	turns    []rpc.TurnID
	approval rpc.Approval
	rewind   string
}

func play(t *testing.T, path, provider string) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files := harness.Files{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	s := &scenario{T: t, p: harness.New(t, harness.Config{Files: files, Provider: provider})}
	s.e = s.p.Editor()
	s.thread = s.e.Thread()
	for i, line := range strings.Split(string(archive.Comment), "\n") {
		words, err := shell.Fields(line, func(string) string { return "" })
		if err != nil {
			t.Fatalf("line %d: %v", i+1, err)
		} else if len(words) == 0 {
			continue
		}
		t.Logf("line %d: %s", i+1, line)
		if commands[words[0]] == nil {
			t.Fatal("unknown command")
		}
		if commands[words[0]](s, words[1:]); t.Failed() {
			t.FailNow()
		}
	}
}

var commands = map[string]func(s *scenario, args []string){
	"say":  func(s *scenario, a []string) { s.p.Model.Script(fakemodel.Reply{Reasoning: "Thinking.", Deltas: a}) },
	"hang": func(s *scenario, a []string) { s.p.Model.Script(fakemodel.Reply{Deltas: a, Hold: "never"}) },
	"call": func(s *scenario, a []string) {
		reply := fakemodel.Use(a[0], pairs(a[1:]))
		reply.Reasoning = "A tool will help."
		s.p.Model.Script(reply)
	},

	"mode": func(s *scenario, a []string) {
		harness.Call(s.e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: s.thread, Mode: rpc.Mode(a[0])})
	},
	"prompt":  func(s *scenario, a []string) { s.turns = append(s.turns, s.e.Start(s.thread, a[0])) },
	"approve": func(s *scenario, _ []string) { s.e.Approve(s.approval) },
	"reject":  func(s *scenario, a []string) { s.e.Reject(s.approval, a[0]) },
	"cancel":  func(s *scenario, _ []string) { harness.Call(s.e, rpc.TurnCancel, rpc.ThreadParams{ThreadID: s.thread}) },
	"resume": func(s *scenario, _ []string) {
		s.turns = append(s.turns, harness.Call(s.e, rpc.TurnResume, rpc.ThreadParams{ThreadID: s.thread}).TurnID)
	},
	"rewind": func(s *scenario, a []string) {
		n, _ := strconv.Atoi(a[0])
		s.revert(rpc.PlanParams{ThreadID: s.thread, TurnID: s.turns[n-1]}, a[1:])
	},
	"undo":  func(s *scenario, a []string) { s.revert(rpc.PlanParams{RewindID: s.rewind}, a) },
	"write": func(s *scenario, a []string) { s.p.Write(a[0], a[1]) },
	"type":  func(s *scenario, a []string) { s.e.Type(a[0], a[1]) },
	"kill":  func(s *scenario, _ []string) { s.p.Kill(); s.e = s.e.Restart() },

	"asked": func(s *scenario, a []string) {
		s.approval = s.e.Approval()
		harness.Contains(s, s.approval.Title+s.approval.Detail+s.approval.Diff, a...)
	},
	"streamed": func(s *scenario, a []string) {
		text := ""
		harness.Await(s.e, rpc.TurnDelta, func(d rpc.Delta) bool { text += d.Text; return strings.Contains(text, a[0]) })
	},
	"ended": func(s *scenario, a []string) {
		if end := s.e.Ended(s.turns[len(s.turns)-1]); string(end.Status) != a[0] {
			s.Errorf("the turn is %s: %+v", end.Status, end.Failure)
		}
	},
	"created": func(s *scenario, a []string) {
		s.p.Eventually(a[0]+" exists", func() bool { return s.p.Read(a[0]) != harness.Absent })
	},
	"status": func(s *scenario, a []string) { s.equal([]string{string(s.e.State(s.thread).Status)}, a) },
	"told":   func(s *scenario, a []string) { harness.Contains(s, s.p.LastRequest().Text(), a...) },
	"untold": func(s *scenario, a []string) { harness.Lacks(s, s.p.LastRequest().Text(), a...) },
	"file":   func(s *scenario, a []string) { s.p.Expect(a[0], a[1]) },
	"absent": func(s *scenario, a []string) { s.p.Expect(a[0], harness.Absent) },
	"buffer": func(s *scenario, a []string) { s.equal([]string{s.e.Text(a[0])}, a[1:]) },
	"history": func(s *scenario, want []string) {
		var got []string
		for _, entry := range s.e.Entries(s.thread, rpc.KindUser, rpc.KindAssistant, rpc.KindToolResult) {
			if entry.Result != nil {
				got = append(got, entry.Result.Name+"="+string(entry.Result.Status))
			} else if entry.Text != "" {
				got = append(got, entry.Text)
			}
		}
		s.equal(got, want)
	},
}

func (s *scenario) revert(params rpc.PlanParams, want []string) {
	result := s.e.Rewind(params)
	var got []string
	for _, file := range result.Files {
		got = append(got, file.Path+"="+string(file.Status))
	}
	s.rewind = result.RewindID
	s.equal(slices.Sorted(slices.Values(got)), want)
}

func (s *scenario) equal(got, want []string) {
	if !slices.Equal(got, want) {
		s.Errorf("got %q, want %q", got, want)
	}
}

func pairs(args []string) map[string]string {
	values := map[string]string{}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		values[name] = value
	}
	return values
}
