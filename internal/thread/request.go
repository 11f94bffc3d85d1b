package thread

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Request makes a transition idempotent. With an empty ID it does nothing.
type Request struct {
	// Thread is the scope of ID; empty for requests that make a thread.
	Thread rpc.ThreadID
	ID     string
	// Content is the method and its params.
	Content []any
}

type receipt struct {
	Content kv.Hash        `json:"content"`
	Answer  jsontext.Value `json:"answer"`
}

func (r Request) key() kv.Key {
	space, sum := kv.Requests, kv.Sum([]byte(r.ID))
	if r.Thread != "" {
		space = receipts.of(r.Thread)
	}
	return space.Str(string(sum[:]))
}

func digest(content any) (kv.Hash, error) {
	encoded, err := kv.Encode(content)
	return kv.Sum(encoded), err
}

// Replay reports whether the request was answered before, and if so reads that
// answer. To be sure of a no, call it within the transition.
func (j *Journal) Replay(r Request, answer any) (bool, error) {
	if r.ID == "" {
		return false, nil
	}
	var first receipt
	if err := j.db.GetJSON(r.key(), &first); errors.Is(err, kv.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if content, err := digest(r.Content); err != nil {
		return false, err
	} else if content != first.Content {
		return false, rpc.Errorf(rpc.CodeRequestConflict, "requestId %.80q was already used for a different request; choose a new one", r.ID)
	}
	return true, kv.Decode(first.Answer, answer)
}

// Once runs change, which fills answer, unless the request was answered
// before; then it reads the first answer.
func (tx *Tx) Once(r Request, answer any, change func() error) (replayed bool, err error) {
	if replayed, err = tx.j.Replay(r, answer); replayed || err != nil {
		return replayed, err
	}
	if err := change(); err != nil || r.ID == "" {
		return false, err
	}
	content, contentErr := digest(r.Content)
	encoded, err := kv.Encode(answer)
	tx.Batch.SetJSON(r.key(), receipt{content, encoded})
	return false, errors.Join(contentErr, err)
}
