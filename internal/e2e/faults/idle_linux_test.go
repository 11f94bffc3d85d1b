package faults

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestAnOwnerLetsGoOfOldThreadsAndThenSleeps(t *testing.T) {
	t.Parallel()
	p := h.New(t, h.Config{NoRace: true, Settings: "auto_title = false\nmodels.'anthropic/scripted'.window = 9000000"})
	p.Model.SkipChecks()
	e := p.Editor()
	proc, id := fmt.Sprint("/proc/", p.Owner()), e.Thread()
	e.Run(id, strings.Repeat("word ", mib/5))
	const forks = 200
	for range forks {
		e.State(h.Call(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: id}).Thread.ID) // Reading a thread loads its context.
	}
	var kib int
	_, status, _ := strings.Cut(p.Read(proc+"/status"), "RssAnon:")
	if _, err := fmt.Sscan(status, &kib); err != nil || kib>>10 > forks*3/4 {
		t.Errorf("after %d threads of 1 MiB the owner holds %d MiB (%v)", forks, kib>>10, err)
	}

	last, since := "", time.Now()
	p.Eventually("the owner uses no CPU time for half a second", func() bool {
		tasks, _ := filepath.Glob(proc + "/task/*/schedstat")
		var now string
		for _, task := range tasks {
			now += p.Read(task)
		}
		if now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) > 500*time.Millisecond
	})
}
