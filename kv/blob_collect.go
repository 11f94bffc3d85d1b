package kv

import (
	"context"
	"maps"
	"sync"
)

const largeStore = 256 << 20

// pins keeps a collection from taking blobs whose references it could not see:
// those of batches that were open, or came later, while it looked for roots.
type pins struct {
	collecting sync.Mutex

	mu     sync.Mutex
	open   map[Hash]int
	spared map[Hash]int // Not nil during a collection: all that were open since it began.
}

func (p *pins) add(h Hash) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		p.open = map[Hash]int{}
	}
	p.open[h]++
	if p.spared != nil {
		p.spared[h] = 1
	}
}

func (p *pins) remove(h Hash) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open[h]--; p.open[h] == 0 {
		delete(p.open, h)
	}
	if len(p.open) == 0 {
		p.open = nil // A map never shrinks.
	}
}

func (p *pins) spare(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spared = nil; on {
		p.spared = map[Hash]int{}
		maps.Copy(p.spared, p.open)
	}
}

// KeepBlob protects a stored blob for which the batch writes a new reference,
// in case a collection runs while the old reference goes. PutBlob implies it.
func (b *Batch) KeepBlob(h Hash) {
	b.db.pins.add(h)
	b.OnDone(func(bool) { b.db.pins.remove(h) })
}

// CollectBlobs deletes the blobs that roots does not keep, and returns their
// number and size. Writers may run beside it.
func (db *DB) CollectBlobs(ctx context.Context, roots func(keep func(Hash)) error) (count int, size int64, err error) {
	db.pins.collecting.Lock()
	defer db.pins.collecting.Unlock()
	db.pins.spare(true)
	defer db.pins.spare(false)

	live := map[Hash]bool{}
	if err := roots(func(h Hash) { live[h] = true }); err != nil {
		return 0, 0, err
	}
	dead, lists := map[Hash]int{}, map[Hash][]Hash{}
	var total int64
	err = db.Scan(Prefix(Blobs), func(key, value []byte) error {
		total += int64(len(value))
		h := Hash(key[len(Blobs):])
		if !live[h] {
			dead[h] = len(value)
		}
		if list := chunksOf(value); list != nil {
			lists[h] = list
		}
		return ctx.Err()
	})
	if err != nil {
		return 0, 0, err
	}
	if err := db.deleteBlobs(dead, lists); err != nil || len(dead) == 0 {
		return 0, 0, err
	}
	for _, n := range dead {
		size += int64(n)
	}
	if total > largeStore && size < total/20 {
		return len(dead), size, nil // Not worth rewriting every table. Pebble's own compactions will get to it.
	}
	return len(dead), size, db.compact(ctx, Prefix(Blobs))
}

// deleteBlobs first takes what is pinned, and the chunks of what stays, out of dead.
func (db *DB) deleteBlobs(dead map[Hash]int, lists map[Hash][]Hash) error {
	db.pins.mu.Lock()
	defer db.pins.mu.Unlock()
	for h := range db.pins.spared {
		delete(dead, h)
	}
	for h, list := range lists {
		if _, goes := dead[h]; !goes {
			for _, chunk := range list {
				delete(dead, chunk)
			}
		}
	}
	b := db.NewBatch()
	for h := range dead {
		b.Delete(h.key())
	}
	return b.CommitUnsynced()
}

func (db *DB) compact(ctx context.Context, r Range) error {
	return db.write("compact the store", func() error { return db.pebble.Compact(ctx, []byte(r.From), []byte(r.To), false) })
}
