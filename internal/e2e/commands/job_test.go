package commands

import (
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// reports waits for the thread to hear that a job has ended, and counts how often it has.
func reports(p *harness.Project, e *harness.Editor, thread rpc.ThreadID) (n int) {
	p.Eventually("the job's report", func() bool {
		n = strings.Count(strings.Join(e.Texts(thread, rpc.KindUser, rpc.KindNote), "\n"), "has ended")
		return n > 0
	})
	return n
}

func TestJobCanBeReadAndStopped(t *testing.T) {
	p, e := start(t, harness.Config{})
	thread := e.Thread()
	results := e.Calls(thread,
		shell("echo $$ >pids; echo listening; until [ -e go ]; do sleep 0.01; done; echo served; sleep 600", "background", true),
		fakemodel.Use("job_output", harness.Args{"until": "listening"}),
		harness.Shell("touch go"),
		fakemodel.Use("job_output", harness.Args{"until": "served"}),
		fakemodel.Use("job_output", harness.Args{"job_id": "job_other"}),
		fakemodel.Use("job_stop", harness.Args{}))
	harness.Contains(t, results[1].Text, "listening", "is running")
	harness.Contains(t, results[3].Text, "served")
	harness.Lacks(t, results[3].Text, "listening")
	harness.Contains(t, results[4].Text, "there is no job", results[0].Result.JobID)
	harness.Contains(t, results[5].Text, "has ended")
	expectGone(t, pids(p, 1))
	harness.Call(e, rpc.JobStop, rpc.JobParams{JobID: results[0].Result.JobID})
	if n := reports(p, e, thread); n != 1 {
		t.Errorf("the job reported %d times", n)
	}
}

func TestJobOutlivesItsTurnAndReportsItsEnd(t *testing.T) {
	p, e := start(t, harness.Config{})
	thread := e.Thread()
	e.Calls(thread, shell("until [ -e go ]; do sleep 0.01; done; yes | head -c 20000000; echo last words; exit 4", "background", true))
	if jobs := harness.Call(e, rpc.JobList, rpc.JobListParams{ThreadID: thread}).Jobs; len(jobs) != 1 || !jobs[0].Running {
		t.Fatalf("the jobs are %+v", jobs)
	}
	p.Write("go", "")
	reports(p, e, thread)
	harness.Contains(t, strings.Join(e.Texts(thread, rpc.KindUser, rpc.KindNote), "\n"), "bytes left out", "last words", "Exit code 4")
	if job := harness.Call(e, rpc.JobList, rpc.JobListParams{}).Jobs[0]; job.Running || job.ExitCode != 4 {
		t.Errorf("the job is %+v", job)
	}
}

func TestUserCanStopAJobAndOtherThreadsCannot(t *testing.T) {
	p, e := start(t, harness.Config{})
	id := e.Calls(e.Thread(), shell(family+"sleep 600", "background", true))[0].Result.JobID
	all := pids(p, 4)
	harness.Contains(t, e.Calls(e.Thread(), fakemodel.Use("job_stop", harness.Args{"job_id": id}))[0].Text, "has no jobs")
	harness.Call(e, rpc.JobStop, rpc.JobParams{JobID: id})
	expectGone(t, all)
	harness.Refused(e, rpc.JobStop, rpc.JobParams{JobID: "job_other"}, rpc.CodeNotFound)
}
