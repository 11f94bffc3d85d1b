package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const day = 24 * time.Hour

// Roots gives keep every blob that something outside this package refers to.
type Roots func(keep func(kv.Hash)) error

// upkeep is what the last collection left.
type upkeep struct {
	At      position `json:"at"`
	Size    int64    `json:"size"`    // Of the store.
	Horizon position `json:"horizon"` // The newest change that has been dropped.
}

func (l *Log) upkeep() (up upkeep, err error) {
	if err = l.db.GetJSON(upkeepKey, &up); errors.Is(err, kv.ErrNotFound) {
		return upkeep{}, nil
	}
	return up, err
}

// CollectDue reports whether the store has grown past its quota, or has gone a
// day without a collection.
func (l *Log) CollectDue(limits config.Checkpoints) bool {
	up, err := l.upkeep()
	if err == nil && up.At == 0 {
		err = l.db.Scan(kv.Prefix(logKeys), func(key, _ []byte) error {
			up.At = positionOf(key)
			return kv.Stop
		})
	}
	quota := int64(limits.QuotaMB) << 20
	// The present files may exceed the quota by themselves, so growth is needed too.
	return err == nil && (up.At != 0 && up.At < positionAt(time.Now().Add(-day)) || quota > 0 && l.db.Size() > max(quota, up.Size+quota/8))
}

// Collect drops the changes that are past the age limit or the quota, and then
// the content that nothing refers to. Any other work may run beside it.
func (l *Log) Collect(ctx context.Context, limits config.Checkpoints, roots Roots) (result rpc.GCResult, err error) {
	l.collecting.Lock()
	defer l.collecting.Unlock()
	up, err := l.upkeep()
	if err != nil {
		return result, err
	}
	var tooOld position
	if limits.MaxAgeDays > 0 {
		tooOld = positionAt(time.Now().AddDate(0, 0, -limits.MaxAgeDays))
	}
	horizon, err := l.horizon(ctx, tooOld, int64(limits.QuotaMB)<<20)
	if err != nil {
		return result, err
	}
	up.Horizon = max(up.Horizon, horizon)
	if result.Changes, err = l.prune(up, tooOld); err != nil {
		return result, err
	}
	result.Blobs, result.FreedBytes, err = l.db.CollectBlobs(ctx, func(keep func(kv.Hash)) error {
		l.keepPlanned(keep)
		return errors.Join(roots(keep), l.eachReference(func(_ string, h kv.Hash) { keep(h) }))
	})
	if err != nil {
		return result, err
	}
	result.StoreBytes = l.db.Size()
	up.At, up.Size = l.clock.next(), result.StoreBytes
	return result, l.db.Update(func(b *kv.Batch) error { b.SetJSON(upkeepKey, up); return nil })
}

// horizon returns the newest change to drop, or 0. The quota counts content that
// only history holds, and for a day spares the last turn that changed a file.
func (l *Log) horizon(ctx context.Context, tooOld position, quota int64) (horizon position, err error) {
	if quota == 0 || l.db.Size() <= quota {
		horizon, _, err = l.lastKey(kv.Range{From: logKeys, To: tooOld.under(logKeys)})
		return horizon, err
	}
	counted := map[kv.Hash]bool{{}: true}
	if err := scanIndex(l.db, func(_ string, e entry) { counted[e.Hash] = true }); err != nil {
		return 0, err
	}
	var used int64
	var lastTurn position
	yesterday := positionAt(time.Now().Add(-day))
	err = l.db.Scan(kv.Prefix(logKeys).Backward(), func(key, path []byte) error {
		var c change
		seq := positionOf(key)
		if err := errors.Join(ctx.Err(), l.db.GetJSON(seq.under(pathKeys(string(path))), &c)); err != nil {
			return err
		}
		for _, h := range [...]kv.Hash{c.Before.Hash, c.After.Hash} {
			if !counted[h] {
				size, _ := l.db.BlobSize(h) // What is lost takes no room.
				counted[h], used = true, used+size
			}
		}
		if lastTurn == 0 && c.Author.Turn != "" && len(path) > 0 {
			m, _ := l.findMark(string(c.Author.Turn)) // Without one, only this change is spared.
			lastTurn = cmp.Or(m.At, seq)
		}
		if seq < tooOld || used > quota && seq < max(lastTurn, yesterday) {
			horizon = seq
			return kv.Stop
		}
		return nil
	})
	return horizon, err
}

// prune deletes the changes up to the horizon. A turn's list of them stays, so that
// a plan can name the paths that are out of reach.
func (l *Log) prune(up upkeep, tooOld position) (count int, err error) {
	err = l.db.Update(func(b *kv.Batch) error {
		b.SetJSON(upkeepKey, up)
		changes := l.db.Scan(kv.Range{From: logKeys, To: (up.Horizon + 1).under(logKeys)}, func(key, path []byte) error {
			b.Delete(kv.Key(key))
			b.Delete(positionOf(key).under(pathKeys(string(path))))
			count += min(len(path), 1)
			return nil
		})
		rewinds := l.db.Scan(kv.Range{From: summaryKeys, To: tooOld.under(summaryKeys)}, func(key, value []byte) error {
			var r rpc.Rewind
			err := kv.Decode(value, &r)
			b.Delete(kv.Key(key))
			b.Delete(rewindKeys.Str(r.ID))
			b.DeleteRange(kv.Prefix(groupKeys.Dir(r.ID)))
			return err
		})
		reviews := l.db.Scan(kv.Prefix(keptKeys), func(key, value []byte) error {
			var k kept
			err := kv.Decode(value, &k)
			if k.At < up.Horizon {
				b.Delete(kv.Key(key))
			}
			return err
		})
		return errors.Join(changes, rewinds, reviews)
	})
	return count, err
}

// eachReference visits the content that the intents, the index and the log refer
// to. A reference only ever moves in that order, so none is missed on its way.
func (l *Log) eachReference(visit func(path string, h kv.Hash)) error {
	each := func(path string, states ...state) {
		for _, s := range states {
			if s.hasContent() {
				visit(path, s.Hash)
			}
		}
	}
	intents := l.db.Scan(kv.Prefix(intentKeys), func(_, value []byte) error {
		var in intent
		if err := kv.Decode(value, &in); err != nil || in.Rewind == "" {
			each(string(in.Path), in.Before, in.After)
			return err
		}
		r, err := l.findRewind(in.Rewind)
		for _, s := range r.Steps {
			each(string(s.Path), s.From, s.To)
		}
		return err
	})
	index := scanIndex(l.db, func(path string, e entry) { each(path, e.state) })
	return errors.Join(intents, index, l.scanChanges(kv.Prefix(changeKeys), func(c change) error {
		each(c.path, c.Before, c.After)
		return nil
	}))
}
