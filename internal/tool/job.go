package tool

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	maxJobs      = 32      // Running at once
	maxEndedJobs = 32      // Kept for their output
	maxUnread    = 1 << 20 // Of one job's output
)

// jobs are a workspace's background commands, oldest first. They end with the process.
type jobs struct {
	mu  sync.Mutex
	all []*job
}

type job struct {
	id, text string
	thread   rpc.ThreadID
	output   *capture
	stop     context.CancelFunc
	ended    chan struct{}
	end      ending // Set before ended closes
}

func (j *job) running() bool {
	select {
	case <-j.ended:
		return false
	default:
		return true
	}
}

// state says how the job stands, for the model.
func (j *job) state() string {
	if j.running() {
		return j.id + " is running"
	}
	return j.id + " has ended: " + cmp.Or(j.end.note(), "Exit code 0")
}

func (s *Set) startJob(ctx context.Context, c *Caller, args shellArgs, x Exec) (Result, error) {
	if running := s.jobs.matching((*job).running); len(running) >= maxJobs {
		return Result{}, fmt.Errorf("%d jobs are running, which is the limit; stop one with job_stop", len(running))
	}
	cmd, err := s.launch(ctx, c.Config, args, x.Sandbox, &capture{limit: maxUnread})
	if err != nil {
		return Result{}, err
	}
	life, stop := context.WithCancel(context.Background())
	j := &job{id: "job_" + strings.ToLower(rand.Text()[:8]), text: args.Command, thread: c.Thread, output: cmd.output, stop: stop, ended: make(chan struct{})}
	s.jobs.add(j)
	go func() {
		defer stop()
		j.end = cmd.wait(life, time.Duration(args.Timeout)*time.Second)
		unread := j.output.peek(notesSize)
		close(j.ended)
		x.Settle(Result{Text: strings.TrimSpace(unread + "\n[" + j.state() + "]"), Failed: j.end.failed(), JobID: j.id})
	}()
	return Result{Text: "Started " + j.id + ". You are told when it ends; job_output reads it and job_stop stops it.", JobID: j.id}, nil
}

func (js *jobs) add(j *job) {
	js.mu.Lock()
	defer js.mu.Unlock()
	ended := 0
	for i, old := range slices.Backward(js.all) {
		if !old.running() {
			if ended++; ended >= maxEndedJobs {
				js.all = slices.Delete(js.all, i, i+1)
			}
		}
	}
	js.all = append(js.all, j)
}

func (js *jobs) matching(keep func(*job) bool) []*job {
	js.mu.Lock()
	defer js.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(js.all), func(j *job) bool { return !keep(j) })
}

func (js *jobs) of(thread rpc.ThreadID) []*job {
	return js.matching(func(j *job) bool { return thread == "" || j.thread == thread })
}

// find returns a thread's job by its id, or its newest.
func (js *jobs) find(thread rpc.ThreadID, id string) (*job, error) {
	var ids []string
	for _, j := range slices.Backward(js.of(thread)) {
		if id == "" || j.id == id {
			return j, nil
		}
		ids = append(ids, j.id)
	}
	if len(ids) == 0 {
		return nil, errors.New("this thread has no jobs; a restart of agent-lsp ends them")
	}
	return nil, fmt.Errorf("there is no job %.80q; the jobs are %s", id, strings.Join(ids, ", "))
}

func stopAll(jobs []*job) {
	for _, j := range jobs {
		j.stop()
	}
	for _, j := range jobs {
		<-j.ended
	}
}

// Jobs lists a thread's jobs, or with "" all jobs.
func (s *Set) Jobs(thread rpc.ThreadID) []rpc.Job {
	list := []rpc.Job{}
	for _, j := range s.jobs.of(thread) {
		info := rpc.Job{ID: j.id, ThreadID: j.thread, Command: j.text, Running: j.running()}
		if !info.Running {
			info.ExitCode = j.end.code
		}
		list = append(list, info)
	}
	return list
}

// StopJob returns once nothing of the job runs.
func (s *Set) StopJob(id string) error {
	found := s.jobs.matching(func(j *job) bool { return j.id == id })
	if len(found) == 0 {
		return rpc.Errorf(rpc.CodeNotFound, "there is no job %.80q; list the jobs to see their ids", id)
	}
	stopAll(found)
	return nil
}
