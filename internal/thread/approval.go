package thread

import (
	"cmp"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Approval is an approval as stored. A call has at most one.
type Approval struct {
	rpc.Approval
	// Sandbox says that the command was shown as confined.
	Sandbox bool `json:"sandbox,omitzero"`
	// Deadline is when it times out, if ever.
	Deadline int64  `json:"deadline,omitzero"`
	Order    uint64 `json:"order"`
	// DecisionID and Decided identify the request that ended it.
	DecisionID string  `json:"decisionId,omitzero"`
	Decided    kv.Hash `json:"decided,omitzero"`
}

const approvalPrefix = "ask-"

// ApprovalOf returns the id of a call's approval.
func ApprovalOf(call rpc.CallID) rpc.ApprovalID { return rpc.ApprovalID(approvalPrefix + call) }

func callOf(id rpc.ApprovalID) rpc.CallID {
	return rpc.CallID(strings.TrimPrefix(string(id), approvalPrefix))
}

func approvalKey(id rpc.ApprovalID) kv.Key {
	owner, seq := locate(callOf(id))
	return approvals.of(owner).Num(seq)
}

// queueKey sorts the riskiest first, and then the oldest.
func (a *Approval) queueKey() kv.Key {
	rank := slices.Index([]rpc.Risk{rpc.RiskHigh, rpc.RiskMedium, rpc.RiskLow}, a.Risk)
	return kv.Approvals.Num(uint64(max(rank, 0))).Num(a.Order)
}

// Approval returns an approval, pending or ended.
func (j *Journal) Approval(id rpc.ApprovalID) (*Approval, error) {
	a := new(Approval)
	err := j.db.GetJSON(approvalKey(id), a)
	if errors.Is(err, kv.ErrNotFound) || err == nil && a.ID != id {
		return nil, rpc.Errorf(rpc.CodeApprovalNotFound, "there is no approval %.80q; list the pending ones", id)
	}
	return a, err
}

// Ask queues an approval for an open call, in its root's name.
func (t *Thread) Ask(a *Approval) error {
	c, err := t.call(a.CallID)
	if err != nil {
		return err
	}
	a.ID, a.Status, a.CreatedAt, a.Order = ApprovalOf(c.ID), rpc.ApprovalPending, t.Tx.now, t.Tx.j.order()
	a.ThreadID, a.TurnID = RootOf(t.ID), t.Turn.ID
	if t.Parent != "" {
		a.AgentID, a.AgentTitle, a.TurnID = t.ID, t.Title, t.Turn.Origin
	}
	t.Tx.Batch.Set(a.queueKey(), []byte(a.ID))
	return t.saveApproval(a, +1, rpc.ApprovalRequested)
}

func (t *Thread) endApproval(a *Approval, status rpc.ApprovalStatus, reason string) error {
	a.Status, a.Reason = status, reason
	t.Tx.Batch.Delete(a.queueKey())
	return t.saveApproval(a, -1, rpc.ApprovalResolved)
}

func (t *Thread) saveApproval(a *Approval, pending int, event rpc.Notification[rpc.ApprovalParams]) error {
	c, err := t.call(a.CallID)
	if err != nil {
		return err
	}
	c.Approval = a.Status
	a.Revision++
	t.Tx.Batch.SetJSON(approvalKey(a.ID), a)
	announce(t.Tx, event, rpc.ApprovalParams{Approval: a.Approval})
	return t.countWaiting(pending)
}

func (t *Thread) countWaiting(more int) error {
	line, err := t.Lineage()
	for _, waiter := range line {
		waiter.Waiting += more
	}
	return err
}

// Resolve ends a pending approval with status, and lets then add to the same
// transition of the thread that asked. A repeated decision only gets its receipt.
func (j *Journal) Resolve(p rpc.ResolveParams, status rpc.ApprovalStatus, reason string, then func(*Thread, *Approval) error) (receipt rpc.Receipt, err error) {
	decided, err := digest(p)
	if err != nil {
		return receipt, err
	}
	asker := ownerOf(callOf(p.ApprovalID))
	err = j.transact(asker, func(tx *Tx) error {
		a, err := j.Approval(p.ApprovalID)
		if err != nil {
			return err
		}
		defer func() { receipt.Approval = a.Approval }()
		if receipt.Replayed, err = a.admit(p, decided); receipt.Replayed || err != nil {
			return err
		}
		t, err := tx.Thread(asker)
		if err != nil {
			return err
		}
		a.DecisionID, a.Decided = p.DecisionID, decided
		if err := t.endApproval(a, status, reason); err != nil {
			return err
		}
		return then(t, a)
	})
	return receipt, err
}

// admit says whether a decision repeats the one that won, and fails if it is late or stale.
func (a *Approval) admit(p rpc.ResolveParams, decided kv.Hash) (replayed bool, err error) {
	repeated := p.DecisionID != "" && p.DecisionID == a.DecisionID
	switch {
	case repeated && decided == a.Decided:
		return true, nil
	case repeated:
		return false, rpc.Errorf(rpc.CodeRequestConflict, "decisionId %.80q already decided this approval differently; it stays %s", p.DecisionID, a.Status)
	case a.Status != rpc.ApprovalPending:
		return false, rpc.Errorf(rpc.CodeApprovalResolved, "%q is already %s, so this decision did nothing; list the pending approvals", a.Title, a.Status)
	case p.Revision != 0 && p.Revision != a.Revision:
		return false, rpc.Errorf(rpc.CodeStaleRevision, "the approval is at revision %d, not %d, so this decision did nothing; read it again", a.Revision, p.Revision)
	}
	return false, nil
}

// Pending visits every pending approval.
func (j *Journal) Pending(visit func(*Approval)) error {
	return j.scanQueue(kv.Prefix(kv.Approvals), "", func(a *Approval) error { visit(a); return nil })
}

func (j *Journal) scanQueue(keys kv.Range, root rpc.ThreadID, visit func(*Approval) error) error {
	return j.db.Scan(keys, func(_, value []byte) error {
		id := rpc.ApprovalID(value)
		if root != "" && RootOf(ownerOf(callOf(id))) != root {
			return nil
		}
		a, err := j.Approval(id)
		if err == nil && a.Status == rpc.ApprovalPending {
			return visit(a)
		} else if rpc.CodeOf(err) == rpc.CodeStorage {
			return err
		}
		return nil // It ended meanwhile, or is damaged, which Check reports.
	})
}

// Approvals returns a page of the pending approvals.
func (j *Journal) Approvals(p rpc.ApprovalListParams) (page rpc.ApprovalListResult, err error) {
	limit, err := rpc.PageSize(p.Limit, 100, 1000)
	if err == nil && p.ThreadID != "" {
		_, err = j.Get(p.ThreadID)
	}
	if err != nil {
		return page, err
	}
	from, err := hex.DecodeString(p.Cursor)
	if err != nil {
		return page, badCursor(p.Cursor)
	}
	keys := kv.Prefix(kv.Approvals)
	keys.From += kv.Key(from)
	size := 0
	err = j.scanQueue(keys, RootOf(p.ThreadID), func(a *Approval) error {
		if len(page.Approvals) == limit || size > maxPageBytes {
			page.NextCursor = hex.EncodeToString([]byte(a.queueKey()[len(kv.Approvals):]))
			return kv.Stop
		}
		page.Approvals, size = append(page.Approvals, a.Approval), size+len(a.Diff)+len(a.Detail)
		return nil
	})
	return page, cmp.Or(err, j.db.Settle())
}
