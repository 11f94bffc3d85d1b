package agent

import (
	"context"

	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// TurnCancel answers turn/cancel. With nothing to stop it does nothing.
func (a *Agent) TurnCancel(_ context.Context, c Client, p rpc.ThreadParams) (rpc.Empty, error) {
	return rpc.Empty{}, a.stop(p.ThreadID, c, false)
}

// stop cancels the turns of a thread and its sub-agents, with the jobs that
// they started, or with all of their jobs. It ends the turns only once nothing
// of theirs runs, so that nothing is written after a client hears of the end.
func (a *Agent) stop(id rpc.ThreadID, c Client, allJobs bool) error {
	stopped := map[string]bool{}
	for {
		var awake []<-chan struct{}
		var jobs []string
		err := a.journal.Update(id, func(t *thread.Thread) error {
			working, err := t.Working()
			if err != nil {
				return err
			}
			for _, member := range working {
				if asleep := a.interrupt(member.ID); asleep != nil {
					awake = append(awake, asleep)
				}
				for _, job := range member.Jobs {
					// The jobs of the thread's earlier turns, such as a dev server, outlive a cancel.
					earlier := member == t && (t.Turn == nil || job.Turn != t.Turn.ID)
					if !stopped[job.ID] && (allJobs || !earlier) {
						jobs = append(jobs, job.ID)
					}
				}
			}
			if len(awake)+len(jobs) > 0 {
				return nil
			}
			return a.endCancelled(t, working, c)
		})
		if err != nil || len(awake)+len(jobs) == 0 {
			return err
		}
		for _, job := range jobs {
			_ = a.tools.StopJob(job) // It fails only for a job that is gone.
			stopped[job] = true
		}
		for _, asleep := range awake {
			<-asleep
		}
	}
}

// interrupt cancels a thread's run, and returns what to wait for: nil, unless it is awake.
func (a *Agent) interrupt(id rpc.ThreadID) <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := a.runs[id]
	if r == nil {
		return nil
	}
	r.cancel()
	return r.asleep
}

func (a *Agent) endCancelled(t *thread.Thread, working []*thread.Thread, c Client) error {
	if err := t.Cancel(); err != nil {
		return err
	}
	for _, member := range working {
		a.wake(member, c) // Drops its run.
	}
	return a.wakeParent(t, c)
}
