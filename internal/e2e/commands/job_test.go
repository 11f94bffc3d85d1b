package commands

import (
	"fmt"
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

func TestLimitsOfJobsAndTime(t *testing.T) {
	_, e := start(t, harness.Config{})
	thread := e.Thread()
	results := e.Calls(thread, shell("true", "timeout_seconds", 86_400), shell("true", "timeout_seconds", 1<<50),
		shell("yes | head -c 200000000; echo flooded; exec sleep 600", "background", true),
		fakemodel.Use("job_output", harness.Args{"until": "flooded"}))
	harness.Contains(t, results[0].Text, "[No output]")
	harness.Contains(t, results[1].Text, "from 1 to 86400")
	kept := harness.Call(e, rpc.ArtifactRead, rpc.ArtifactReadParams{ThreadID: thread, ArtifactID: results[3].Result.ArtifactID}).Size
	if harness.Contains(t, results[3].Text, "bytes left out", "flooded"); len(results[3].Text) > 33<<10 || kept > 2<<20 || kept < 1000<<10 {
		t.Errorf("the model got %d bytes, and %d are kept", len(results[3].Text), kept)
	}
	var jobs []fakemodel.Reply
	for n := range 64 {
		jobs = append(jobs, shell(fmt.Sprint("exec sleep ", 600+n), "background", true))
	}
	for i, r := range e.Calls(thread, harness.Together(jobs...)) {
		if started := r.Result.JobID != ""; started != (i < 31) || !started && !strings.Contains(r.Text, "32 jobs") {
			t.Fatalf("job %d: %s", i+2, r.Text)
		}
	}
}
