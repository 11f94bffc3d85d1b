package checkpoint

import (
	"context"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
)

// recover settles the intents that a crash left. Nothing is written again for a
// tool, but a rewind is finished, since its conversation has already moved.
func (l *Log) recover() error {
	return l.db.Scan(kv.Prefix(intentKeys), func(key, value []byte) error {
		var in intent
		if err := kv.Decode(value, &in); err != nil {
			return err
		}
		at := positionOf(key)
		if in.Ended.To != 0 {
			l.sweeps.relied, l.sweeps.unswept = true, append(l.sweeps.unswept, &window{course: in.Ended, author: in.Author, from: at})
			return nil
		} else if in.Path == "" && in.Rewind == "" {
			l.windows = append(l.windows, &window{course: course{Lost: true}, author: in.Author, from: at, ending: true})
			return nil
		}
		if err := l.load(); err != nil {
			return err
		} else if in.Rewind != "" {
			return l.resume(at, in.Rewind)
		}
		workspace.RemoveTemp(l.ws.At(string(in.Path)))
		return l.update(func(t *tx) { t.settle(at, in, t.look(string(in.Path)), false) })
	})
}

// resume finishes a rewind that a crash cut short.
func (l *Log) resume(at position, id string) error {
	r, err := l.findRewind(id)
	if err != nil {
		return err
	}
	for _, s := range r.Steps {
		workspace.RemoveTemp(l.ws.At(string(s.Path)))
	}
	return l.finish(context.Background(), nil, at, id, &r)
}
