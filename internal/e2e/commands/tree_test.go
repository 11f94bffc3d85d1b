package commands

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// family starts four descendants, each hard to find in its own way, which note their ids in a file.
const family = `
note='trap "" TERM HUP; echo $$ >>pids; exec sleep 600'
sh -c "$note" &
(set -m; sh -c "$note" &)
(env -i PATH="$PATH" sh -c "$note" &)
(perl -MPOSIX -e 'setsid; exec @ARGV' sh -c "$note" >/dev/null 2>&1 &)
until [ "$(cat pids | wc -l)" -ge 4 ]; do sleep 0.01; done 2>/dev/null
`

func pids(p *harness.Project, n int) (all []int) {
	p.Eventually("the processes to start", func() bool { return strings.Count(p.Read("pids"), "\n") >= n })
	for field := range strings.FieldsSeq(p.Read("pids")) {
		pid, _ := strconv.Atoi(field)
		all = append(all, pid)
	}
	return all
}

func expectGone(t *testing.T, pids []int) {
	t.Helper()
	for i, pid := range pids {
		if harness.Alive(pid) {
			t.Errorf("process %d of %d still runs", i+1, len(pids))
		}
	}
}

func TestCommandReturnsWithItsShellAndLeavesNothing(t *testing.T) {
	p, e := start(t, harness.Config{})
	results := e.Calls(e.Thread(), harness.Shell(family+"echo done"), harness.Shell("while :; do echo more; sleep 0.01; done & echo done"))
	for _, r := range results {
		harness.Contains(t, r.Text, "done", "left running was stopped", "background")
	}
	expectGone(t, pids(p, 4))
}

func TestCancelEndsTheWholeTreeBeforeItIsReported(t *testing.T) {
	p, e := start(t, harness.Config{})
	thread := e.Thread()
	turn := e.Start(thread, "go", harness.Shell("echo partial;"+family+"sleep 600"))
	all := pids(p, 4)
	harness.Call(e, rpc.TurnCancel, rpc.ThreadParams{ThreadID: thread})
	e.Ended(turn)
	expectGone(t, all)
	if r := e.Results(turn)[0]; r.Result.Status != rpc.CallCancelled || !strings.Contains(r.Text, "partial") {
		t.Errorf("the result is %s: %s", r.Result.Status, r.Text)
	}
}

func TestCancelReachesTheCommandsOfSubAgents(t *testing.T) {
	p, e := start(t, harness.Config{})
	var tasks, loops []fakemodel.Reply
	for i, trap := range []string{"", "", "trap '' TERM;"} {
		name := fmt.Sprint("writer ", i)
		loop := harness.Shell(trap + "echo $$ >>pids; while :; do echo x >>log; sleep 0.01; done")
		loop.When = name
		tasks, loops = append(tasks, fakemodel.Use("task", harness.Args{"prompt": name})), append(loops, loop)
	}
	thread := e.Thread()
	turn := e.Start(thread, "go", append([]fakemodel.Reply{harness.Together(tasks...)}, loops...)...)
	all := pids(p, 3)
	harness.Call(e, rpc.TurnCancel, rpc.ThreadParams{ThreadID: thread})
	e.Ended(turn)
	expectGone(t, all)
}

func TestNothingOutlivesTheOwner(t *testing.T) {
	for name, end := range map[string]func(*harness.Project){"killed": (*harness.Project).Kill, "stopped": (*harness.Project).Stop} {
		t.Run(name, func(t *testing.T) {
			p, e := start(t, harness.Config{})
			e.Start(e.Thread(), "go", shell("echo $$ >>pids; sleep 600", "background", true), harness.Shell(family+"sleep 600"))
			all := pids(p, 5)
			end(p)
			for _, pid := range all {
				p.AwaitGone(pid)
			}
		})
	}
}
