package thread

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Working returns the thread, and those below it, that have a turn or a job, children first.
func (t *Thread) Working() (working []*Thread, err error) {
	depth := map[*Thread]int{}
	err = t.Tx.j.db.Scan(kv.Prefix(inFlight.Str(string(RootOf(t.ID)))), func(_, id []byte) error {
		line, err := t.Tx.lineageOf(rpc.ThreadID(id))
		if slices.Contains(line, t) {
			working, depth[line[0]] = append(working, line[0]), len(line)
		} else if damaged(err) {
			return nil
		}
		return err
	})
	slices.SortStableFunc(working, func(a, b *Thread) int { return depth[b] - depth[a] })
	return working, err
}

// Active returns the threads that have a turn, in one tree or, for "", in all.
func (j *Journal) Active(root rpc.ThreadID) (active []rpc.ThreadID, err error) {
	err = j.db.Scan(kv.Prefix(inFlight.Str(string(root))), func(_, id []byte) error {
		if s, err := j.load(rpc.ThreadID(id)); err == nil && s.Turn != nil {
			active = append(active, s.ID)
		}
		return nil
	})
	return active, err
}

// Cancel ends the active turns of the thread and of those below it. Nothing may still be running them.
func (t *Thread) Cancel() error {
	working, err := t.Working()
	for _, member := range working {
		if err == nil && member.Turn != nil {
			err = member.End(rpc.StatusCancelled, nil, "")
		}
	}
	err = cmp.Or(err, t.shed())
	for _, member := range working {
		member.Waiting = 0 // It may count approvals of a sub-agent that was shed.
	}
	return err
}

// Recover settles what was in flight when the last owner stopped or died, in
// one idempotent commit per tree. A turn that only waits for an approval goes
// on waiting; any other ends, and nothing runs. A damaged tree does not keep
// the others from recovering.
func (j *Journal) Recover() error {
	var roots []rpc.ThreadID
	err := j.db.Scan(kv.Prefix(inFlight), func(_, id []byte) error {
		roots = append(roots, RootOf(rpc.ThreadID(id)))
		return nil
	})
	for _, root := range slices.Compact(roots) {
		err = errors.Join(err, j.Update(root, (*Thread).recoverTree))
	}
	return err
}

func (t *Thread) recoverTree() error {
	working, err := t.Working()
	if err != nil {
		return err
	}
	for _, member := range working {
		for _, job := range slices.Clone(member.Jobs) {
			text := fmt.Sprintf("Background job %s (%s) ended when the agent stopped. Its outcome is unknown.", job.ID, job.Title)
			if err := member.EndJob(job.ID, Record{Entry: rpc.Entry{Text: text}}); err != nil {
				return err
			}
		}
		if err := member.Park(); err != nil {
			return err
		}
	}
	return nil
}

// Park ends a turn that nothing runs, unless it only waits for an approval.
func (t *Thread) Park() error {
	if t.Turn == nil || t.Turn.onlyWaits() {
		return nil
	}
	return t.End(rpc.StatusFailed, &rpc.Failure{
		Code:    rpc.FailInterrupted,
		Message: "agent-lsp stopped before this turn finished; resume it, or send a new message",
	}, "")
}

// onlyWaits relies on children being recovered first: a call that is still delegated has a child that waits.
func (t *Turn) onlyWaits() bool {
	return !slices.ContainsFunc(t.Calls, func(c Call) bool { return c.Phase == Dispatching }) &&
		slices.ContainsFunc(t.Calls, func(c Call) bool { return c.Approval == rpc.ApprovalPending || c.Phase == Delegated })
}
