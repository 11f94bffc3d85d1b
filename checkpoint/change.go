package checkpoint

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// The key spaces, which docs/storage.md describes.
const (
	indexKeys   = kv.Files + "i/" // path: entry
	changeKeys  = kv.Files + "p/" // path, NUL, position: change
	logKeys     = kv.Files + "l/" // position: path
	groupKeys   = kv.Files + "g/" // turn or rewind id, "/", position: 1 for a file or 0, then the path
	markKeys    = kv.Files + "m/" // checkpoint id: mark
	listedKeys  = kv.Files + "n/" // position: id of a named or task checkpoint
	labelKeys   = kv.Files + "a/" // label: checkpoint id
	intentKeys  = kv.Files + "w/" // position: intent
	rewindKeys  = kv.Files + "r/" // rewind id: rewind
	summaryKeys = kv.Files + "s/" // position: rpc.Rewind
	keptKeys    = kv.Files + "k/" // path: kept
	upkeepKey   = kv.Files + "u"  // upkeep
)

// position orders everything in the log. It is the time in Unix microseconds,
// moved on where needed so that it never repeats or goes back.
type position uint64

func positionAt(t time.Time) position { return position(max(t.UnixMicro(), 0)) }

func (p position) millis() int64 { return int64(p / 1000) }

func (p position) under(prefix kv.Key) kv.Key { return prefix.Num(uint64(p)) }

// onward returns the keys under prefix from p on.
func (p position) onward(prefix kv.Key) kv.Range {
	return kv.Range{From: p.under(prefix), To: kv.Prefix(prefix).To}
}

func positionOf(key []byte) position { return position(kv.LastNum(key)) }

type clock struct{ last atomic.Uint64 }

func (c *clock) next() position {
	for {
		last := c.last.Load()
		if next := max(last+1, uint64(positionAt(time.Now()))); c.last.CompareAndSwap(last, next) {
			return position(next)
		}
	}
}

// Author is the tool call behind a change. A sub-agent's call carries the
// root's thread and turn.
type Author struct {
	Thread rpc.ThreadID `json:"thread,omitzero"`
	Turn   rpc.TurnID   `json:"turn,omitzero"`
	Call   rpc.CallID   `json:"call,omitzero"`
	Title  string       `json:"title,omitzero"`
}

// change is one record of the log. One with the path "" is a note: it tells of
// something that no rewind reaches.
type change struct {
	seq  position
	path string

	Before state  `json:"before,omitzero"`
	After  state  `json:"after,omitzero"`
	Note   string `json:"note,omitzero"`

	By     rpc.AuthorKind `json:"by"`
	Author Author         `json:"author,omitzero"`
	Doubt  string         `json:"doubt,omitzero"` // Why the author is uncertain.
	Head   head           `json:"head,omitzero"`
	Moved  bool           `json:"moved,omitzero"` // Its command moved HEAD or the stash.
	// For a change that was found later, the position after which it happened.
	Since position `json:"since,omitzero"`

	InBuffer bool `json:"inBuffer,omitzero"` // After was not saved to disk.
	InPlace  bool `json:"inPlace,omitzero"`  // The file's other hard links changed with it.

	Reverts []position `json:"reverts,omitzero"` // A rewind took these changes back,
	Amends  []position `json:"amends,omitzero"`  // or some hunks of these.
}

// when returns where the change stands among checkpoints and forks.
func (c change) when() position { return cmp.Or(c.Since, c.seq) }

func pathKeys(path string) kv.Key { return changeKeys.Str(path + "\x00") }

// scanChanges visits the changes in a range of changeKeys.
func (l *Log) scanChanges(r kv.Range, visit func(change) error) error {
	return l.db.Scan(r, func(key, value []byte) error {
		c := change{seq: positionOf(key), path: string(key[len(changeKeys) : len(key)-9])}
		if err := kv.Decode(value, &c); err != nil {
			return err
		}
		return visit(c)
	})
}

// lastKey returns the position that ends the last key of r, or 0, and its value.
func (l *Log) lastKey(r kv.Range) (p position, value string, err error) {
	err = l.db.Scan(r.Backward(), func(key, v []byte) error {
		p, value = positionOf(key), string(v)
		return kv.Stop
	})
	return p, value, err
}
