package thread

import (
	"bytes"
	"errors"
	"slices"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Artifact returns a tool's whole output, if it is the thread's own, inherited, or a descendant's.
func (j *Journal) Artifact(s *State, id string) ([]byte, error) {
	absent := rpc.Errorf(rpc.CodeNotFound, "thread %s has no artifact %.80q; use an id from one of its tool results", s.ID, id)
	sum, err := kv.ParseHash(id)
	if err != nil {
		return nil, absent
	}
	tree, err := j.Tree(s.ID)
	if err != nil {
		return nil, err
	}
	holders := slices.Clone(s.Path)
	for _, member := range tree {
		holders = append(holders, Span{Thread: member, To: ^uint64(0)})
	}
	for _, span := range holders {
		first, err := j.db.Get(blobs.of(span.Thread).Str(string(sum[:])))
		if err == nil && kv.LastNum(first) <= span.To {
			return j.db.Blob(sum)
		} else if err != nil && !errors.Is(err, kv.ErrNotFound) {
			return nil, err
		}
	}
	return nil, absent
}

// Blobs names every blob that the journal needs, for garbage collection.
func (j *Journal) Blobs(keep func(kv.Hash)) error {
	err := j.eachThread(func(id rpc.ThreadID) error {
		return j.blobsOf(id, func(sum kv.Hash, _ uint64) { keep(sum) })
	})
	if err != nil {
		return err
	}
	return j.Pending(func(a *Approval) {
		if a.Edit == nil {
			return
		}
		for _, text := range []string{a.Edit.Before, a.Edit.After} {
			if sum, err := kv.ParseHash(text); err == nil {
				keep(sum)
			}
		}
	})
}

func (j *Journal) blobsOf(id rpc.ThreadID, visit func(sum kv.Hash, firstSeq uint64)) error {
	prefix := blobs.of(id)
	return j.db.Scan(kv.Prefix(prefix), func(key, first []byte) error {
		visit(kv.Hash(key[len(prefix):]), kv.LastNum(first))
		return nil
	})
}

// eachThread visits every id that has keys, tombstones included.
func (j *Journal) eachThread(visit func(rpc.ThreadID) error) error {
	for keys := kv.Prefix(kv.Threads); ; {
		var id rpc.ThreadID
		err := j.db.Scan(keys, func(key, _ []byte) error {
			name, _, _ := bytes.Cut(key[len(kv.Threads):], []byte("/"))
			id = rpc.ThreadID(name)
			return kv.Stop
		})
		if err != nil || id == "" {
			return err
		}
		if err := visit(id); err != nil {
			return err
		}
		keys.From = kv.Prefix(threadKey(id)).To
	}
}
