package thread

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Check verifies every thread against its entries, blobs, approvals and lists. It changes nothing.
func (j *Journal) Check() (rpc.CheckResult, error) {
	c := checker{j: j}
	err := j.eachThread(func(id rpc.ThreadID) error {
		defer j.lock(id).unlock()
		c.note(c.thread(id), "thread %s", id)
		return nil
	})
	c.note(j.db.Scan(kv.Prefix(kv.Lists), c.listing), "the lists of threads")
	c.note(j.db.Scan(kv.Prefix(kv.Approvals), c.queued), "the approval queue")
	return c.CheckResult, err
}

type checker struct {
	rpc.CheckResult
	j *Journal
}

func (c *checker) note(err error, subject string, args ...any) {
	if err != nil {
		c.Problems = append(c.Problems, fmt.Sprintf(subject, args...)+": "+err.Error())
	}
}

func (c *checker) require(ok bool, id rpc.ThreadID, format string, args ...any) {
	if !ok {
		c.note(fmt.Errorf(format, args...), "thread %s", id)
	}
}

func (c *checker) has(key kv.Key) bool {
	_, err := c.j.db.Get(key)
	return err == nil
}

func (c *checker) thread(id rpc.ThreadID) error {
	s, err := c.j.loadAny(id)
	if err != nil || s.Deleted {
		return err
	}
	c.Threads++
	for _, key := range s.listings() {
		c.require(c.has(key), id, "it is missing from a list")
	}
	for _, lender := range s.Lenders {
		c.require(c.has(borrowers.of(lender).Str(string(id))), id, "thread %s does not keep its shared entries", lender)
	}
	for _, q := range s.Queue {
		c.require(c.has(inputs.of(id).Str(q.ID)), id, "waiting input %s is missing", q.ID)
	}
	c.require(s.Path.Leaf() <= s.LastSeq, id, "its leaf is past its last entry")
	return errors.Join(c.entries(s), c.branch(s), c.approvals(s), c.j.blobsOf(id, func(sum kv.Hash, _ uint64) {
		_, err := c.j.db.Blob(sum)
		c.note(err, "thread %s, content %s", id, sum)
	}))
}

// entries verifies the thread's own entries, on every branch.
func (c *checker) entries(s *State) error {
	return c.j.scan(Path{{s.ID, 1, s.LastSeq}}, entries, Forward, func(id rpc.EntryID, _ uint64, value []byte) error {
		c.Entries++
		_, err := c.j.decode(id, value)
		c.note(err, "thread %s", s.ID)
		return nil
	})
}

// branch verifies that the current branch is a chain in which each call has one result, or is open.
func (c *checker) branch(s *State) error {
	var problems []error
	var last Record
	open := map[rpc.CallID]bool{}
	unreadable, err := c.j.Walk(s.Path, Forward, func(r *Record) bool {
		if r.ParentID != last.ID || last.ID != "" && r.Depth != last.Depth+1 {
			problems = append(problems, fmt.Errorf("entry %s does not follow entry %s", r.ID, last.ID))
		}
		if r.Call != nil {
			open[r.ID] = true
		} else if r.Result != nil && !open[r.Result.CallID] {
			problems = append(problems, fmt.Errorf("entry %s answers no open call", r.ID))
		} else if r.Result != nil {
			delete(open, r.Result.CallID)
		}
		last = *r
		return true
	})
	if err != nil || unreadable > 0 {
		c.require(unreadable == 0, s.ID, "%d entries of its current branch cannot be read", unreadable)
		return err
	}
	var want []rpc.CallID
	if s.Turn != nil {
		for _, call := range s.Turn.Calls {
			want = append(want, call.ID)
		}
	}
	slices.Sort(want)
	unanswered := slices.Sorted(maps.Keys(open))
	c.require(slices.Equal(unanswered, want), s.ID, "calls %v have no result, but %v are open", unanswered, want)
	return errors.Join(problems...)
}

func (c *checker) approvals(s *State) error {
	if s.Turn != nil {
		for _, call := range s.Turn.Calls {
			if call.Approval == "" {
				continue
			}
			a, err := c.j.Approval(ApprovalOf(call.ID))
			if err != nil {
				return err
			}
			queued := c.has(a.queueKey())
			c.require(a.Status == call.Approval && queued == (a.Status == rpc.ApprovalPending), s.ID, "approval %s disagrees with its call", a.ID)
		}
	}
	if s.Parent != "" {
		return nil
	}
	pending := 0
	err := c.j.scanQueue(kv.Prefix(kv.Approvals), s.ID, func(*Approval) error { pending++; return nil })
	c.require(pending == s.Waiting, s.ID, "it counts %d pending approvals and has %d", s.Waiting, pending)
	return err
}

// listing and queued look again under the lock, since the scan's view may be old by now.

func (c *checker) listing(key, value []byte) error {
	id := rpc.ThreadID(value)
	defer c.j.lock(id).unlock()
	s, err := c.j.loadAny(id)
	c.require(!c.has(kv.Key(key)) || err == nil && slices.Contains(s.listings(), kv.Key(key)), id, "a list names it wrongly")
	return nil
}

func (c *checker) queued(key, value []byte) error {
	call := callOf(rpc.ApprovalID(value))
	id := ownerOf(call)
	defer c.j.lock(id).unlock()
	s, err := c.j.loadAny(id)
	if err == nil {
		_, err = s.call(call)
	}
	c.require(!c.has(kv.Key(key)) || err == nil, id, "approval %s is pending without an open call", value)
	return nil
}
