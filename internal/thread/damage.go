package thread

import (
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// A turn may wait for an approval or a sub-agent whose record is damaged. It can
// still be cancelled: what is here takes those off the lists, and keeps their bytes.

func damaged(err error) bool { return rpc.CodeOf(err) == rpc.CodeCorrupt }

// lineageOf is Lineage for a thread of the transition's tree.
func (tx *Tx) lineageOf(id rpc.ThreadID) ([]*Thread, error) {
	t, err := tx.Thread(id)
	if err != nil {
		return nil, err
	}
	return t.Lineage()
}

// shed gives up the sub-agents at work that are damaged, or are below one that is.
func (t *Thread) shed() error {
	root, err := t.Tx.Thread(RootOf(t.ID))
	if err != nil {
		return err
	}
	return t.Tx.j.db.Scan(kv.Prefix(inFlight.Str(string(root.ID))), func(key, value []byte) error {
		id := rpc.ThreadID(value)
		if _, err := t.Tx.lineageOf(id); !damaged(err) {
			return err
		}
		t.Tx.Batch.Delete(kv.Key(key))
		return root.unqueue(func(call rpc.CallID) bool { return ownerOf(call) == id })
	})
}

// unqueue ends the pending approvals of some calls at or below t, without reading them.
func (t *Thread) unqueue(match func(rpc.CallID) bool) error {
	return t.Tx.j.db.Scan(kv.Prefix(kv.Approvals), func(key, value []byte) error {
		id := rpc.ApprovalID(value)
		if !match(callOf(id)) {
			return nil
		}
		t.Tx.Batch.Delete(kv.Key(key))
		ended := rpc.Approval{ID: id, ThreadID: RootOf(t.ID), CallID: callOf(id), Status: rpc.ApprovalFailed}
		announce(t.Tx, rpc.ApprovalResolved, rpc.ApprovalParams{Approval: ended})
		return t.countWaiting(-1)
	})
}
