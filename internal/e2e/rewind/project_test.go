// Package rewind tests checkpoints, review and rewind through the binary.
package rewind

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

type files = harness.Files

var (
	shell = harness.Shell
	edit  = harness.Edit
	write = harness.Write
)

// project is a project in full mode, with an editor and a thread.
type project struct {
	*harness.Project
	e      *harness.Editor
	thread rpc.ThreadID
}

// start makes a project whose first capture has finished. setup is a script that runs before that.
func start(t *testing.T, config harness.Config, setup ...string) *project {
	t.Helper()
	config.Mode = rpc.ModeFull
	p := &project{Project: harness.New(t, config)}
	for _, script := range setup {
		p.Sh(script)
	}
	p.e = p.Editor()
	p.thread = p.e.Thread()
	p.usage()
	return p
}

func with(t *testing.T, content files, setup ...string) *project {
	t.Helper()
	t.Parallel()
	return start(t, harness.Config{Files: content}, setup...)
}

func inGit(t *testing.T, content files, setup ...string) *project {
	t.Helper()
	t.Parallel()
	return start(t, harness.Config{Files: content, Git: true}, setup...)
}

// turn runs a turn whose calls must all succeed.
func (p *project) turn(calls ...fakemodel.Reply) rpc.TurnID {
	p.T.Helper()
	turn := p.e.Run(p.thread, "go", append(calls, fakemodel.Say("done"))...)
	for _, result := range p.e.Results(turn) {
		if result.Result.Status != rpc.CallCompleted {
			p.T.Fatalf("a call ended as %s: %s", result.Result.Status, result.Text)
		}
	}
	return turn
}

// since selects the project's thread from a turn on.
func (p *project) since(turn rpc.TurnID) rpc.PlanParams {
	return rpc.PlanParams{ThreadID: p.thread, TurnID: turn}
}

// plan previews a rewind, which must list exactly the given "action status path" lines.
func (p *project) plan(params rpc.PlanParams, want ...string) rpc.Plan {
	p.T.Helper()
	plan := harness.Call(p.e, rpc.RewindPlan, params)
	if diff := cmp.Diff(want, lines(plan.Files)); diff != "" {
		p.T.Fatalf("the plan (-want +got):\n%s%+v", diff, plan.Files)
	}
	return plan
}

func lines(listed []rpc.PlanFile) (lines []string) {
	for _, f := range listed {
		lines = append(lines, fmt.Sprint(f.Action, " ", f.Status, " ", f.Path))
	}
	return lines
}

func (p *project) apply(plan rpc.Plan, force ...string) rpc.ApplyResult {
	p.T.Helper()
	return harness.Call(p.e, rpc.RewindApply, rpc.ApplyParams{PlanID: plan.PlanID, Force: force})
}

func (p *project) undo(r rpc.ApplyResult, force ...string) rpc.ApplyResult {
	p.T.Helper()
	return p.e.Rewind(rpc.PlanParams{RewindID: r.RewindID}, force...)
}

func (p *project) checkpoint(label string) rpc.CheckpointCreateResult {
	p.T.Helper()
	return harness.Call(p.e, rpc.CheckpointCreate, rpc.CheckpointCreateParams{Label: label})
}

// usage also waits for a capture.
func (p *project) usage() rpc.UsageResult {
	p.T.Helper()
	return harness.Call(p.e, rpc.CheckpointUsage, rpc.Empty{})
}

func (p *project) notCaptured() string {
	var text strings.Builder
	for _, n := range p.usage().NotCaptured {
		fmt.Fprintf(&text, "%s: %s\n", n.Path, n.Reason)
	}
	return text.String()
}

func (p *project) history(path string) []rpc.PathChange {
	p.T.Helper()
	return harness.Call(p.e, rpc.CheckpointHistory, rpc.HistoryParams{Path: path}).Changes
}

// arm restarts the owner with a failpoint.
func (p *project) arm(failpoint string) { p.e = p.Editor(harness.EditorConfig{Failpoint: failpoint}) }

// revive waits for the owner to die, and starts another.
func (p *project) revive() {
	p.T.Helper()
	p.e.Exited()
	p.Model.Reset()
	p.e = p.e.Restart()
}

// crashIn starts a turn that an armed failpoint kills, and returns it after the restart.
func (p *project) crashIn(calls ...fakemodel.Reply) rpc.TurnID {
	p.T.Helper()
	p.Model.Script(calls...)
	_, _ = harness.Try(p.e, rpc.TurnStart, rpc.InputParams{ThreadID: p.thread, Input: rpc.Text("go")})
	p.revive()
	prompts := p.e.Entries(p.thread, rpc.KindUser)
	return prompts[len(prompts)-1].TurnID
}

// held starts a turn whose command runs before, waits for release, and runs after.
func (p *project) held(thread rpc.ThreadID, before, after string) (turn rpc.TurnID, release func()) {
	p.T.Helper()
	gate := filepath.Join(p.Dir("gates"), fmt.Sprint(len(p.Model.Requests())))
	p.Sh("mkfifo " + gate)
	turn = p.e.Start(thread, "go", shell(fmt.Sprintf("%s; touch %s.reached; read <%[2]s; %s", before, gate, after)))
	p.Eventually("the command runs", func() bool { return p.Read(gate+".reached") != harness.Absent })
	return turn, func() {
		p.Sh("echo >" + gate)
		p.e.Completed(turn)
	}
}

// unheard returns a script that appends a line to a file, and causes no event in the workspace.
// It then goes on for longer than file times can lag.
func (p *project) unheard(path, line string) string {
	return fmt.Sprintf("ln %s %s/twin && echo %s >>%[2]s/twin; rm -f %[2]s/twin; sleep 0.03", path, p.Dir("outside"), line)
}

// node is what a snapshot holds of a path. A link's content is its target.
type node struct {
	Mode    fs.FileMode
	Content string
}

type tree map[string]node

// snapshot reads everything in the project but what is in a .git.
func (p *project) snapshot() tree {
	p.T.Helper()
	all := tree{}
	err := filepath.Walk(p.Root, func(abs string, info fs.FileInfo, err error) error {
		if err != nil || abs == p.Root {
			return err
		} else if info.Name() == ".git" && info.IsDir() {
			return fs.SkipDir
		}
		n := node{Mode: info.Mode()}
		if info.Mode().IsRegular() {
			n.Content = p.Read(abs)
		} else if info.Mode()&fs.ModeSymlink != 0 {
			n.Content, err = os.Readlink(abs)
		}
		all[abs[len(p.Root)+1:]] = n
		return err
	})
	if err != nil {
		p.T.Fatal(err)
	}
	return all
}

func (p *project) expectTree(want tree) {
	p.T.Helper()
	if diff := cmp.Diff(want, p.snapshot()); diff != "" {
		p.T.Fatalf("the files (-want +got):\n%s", diff)
	}
}

// roundTrip checks that rewinding a turn of calls gives back the exact tree, and that undoing that does too.
func (p *project) roundTrip(calls ...fakemodel.Reply) {
	p.T.Helper()
	before := p.snapshot()
	turn := p.turn(calls...)
	after := p.snapshot()
	if cmp.Equal(before, after) {
		p.T.Fatal("the turn changed nothing")
	}
	rewound := p.e.Rewind(p.since(turn))
	p.expectTree(before)
	undone := p.undo(rewound)
	p.expectTree(after)
	p.undo(undone)
	p.expectTree(before)
}

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// numbered returns the lines "1" to "n", with some replaced: a line's number, then its text.
func numbered(n int, replaced ...any) string {
	text := make([]string, n)
	for i := range text {
		text[i] = fmt.Sprintf("line %d.\n", i+1)
	}
	for i := 0; i < len(replaced); i += 2 {
		text[replaced[i].(int)-1] = replaced[i+1].(string) + "\n"
	}
	return strings.Join(text, "")
}
