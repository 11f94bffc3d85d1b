package checkpoint

import (
	"errors"
	"sync"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const textsSize = 32 << 20

// texts holds the content that recent previews named and the store may not have.
// The oldest goes first.
type texts struct {
	mu     sync.Mutex
	byHash map[kv.Hash][]byte
	order  []kv.Hash
	size   int
}

func (t *texts) add(v version) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, held := t.byHash[v.Hash]; held || !v.hasContent() {
		return
	}
	for t.size += len(v.data); t.size > textsSize && len(t.order) > 0; t.order = t.order[1:] {
		t.size -= len(t.byHash[t.order[0]])
		delete(t.byHash, t.order[0])
	}
	if t.byHash == nil {
		t.byHash = map[kv.Hash][]byte{}
	}
	t.byHash[v.Hash], t.order = v.data, append(t.order, v.Hash)
}

// Content returns a blob, or a text that a recent plan, diff or review named.
func (l *Log) Content(h kv.Hash) ([]byte, error) {
	l.texts.mu.Lock()
	data, held := l.texts.byHash[h]
	l.texts.mu.Unlock()
	if held {
		return data, nil
	}
	data, err := l.db.Blob(h)
	if errors.Is(err, kv.ErrNotFound) {
		return nil, rpc.Errorf(rpc.CodeNotFound, "content %s is not in the store, or no longer; ask for the diff or the plan again", h)
	}
	return data, err
}
