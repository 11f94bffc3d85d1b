package kv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	tableSize = 16 << 20 // What a Bulk gathers before it writes a table.
	batchSize = 1 << 20  // Less than this is cheaper to commit in a batch.
)

// Bulk stores many blobs in bounded memory. It writes them as finished tables,
// past the write-ahead log and the memtable. It is safe for concurrent use.
type Bulk struct {
	db      *DB
	writing sync.Mutex // Held while a table is written, so that at most two are in memory.

	mu      sync.Mutex
	pending map[Hash][]byte
	size    int
	stored  map[Hash]struct{} // Pinned until Close.
}

// NewBulk returns an empty Bulk. Close it once a committed record refers to its blobs.
func (db *DB) NewBulk() *Bulk {
	return &Bulk{db: db, pending: map[Hash][]byte{}, stored: map[Hash]struct{}{}}
}

// Put stores what r holds. An error from r is returned unwrapped.
func (k *Bulk) Put(r io.Reader) (Hash, error) { return split(r, k.put) }

func (k *Bulk) put(h Hash, value []byte) error {
	value = bytes.Clone(value)
	k.mu.Lock()
	if _, ok := k.stored[h]; !ok {
		k.db.pins.add(h)
		k.stored[h], k.pending[h] = struct{}{}, value
		k.size += len(value)
	}
	if k.size < tableSize {
		k.mu.Unlock()
		return nil
	}
	k.writing.Lock()
	defer k.writing.Unlock()
	full := k.take()
	k.mu.Unlock()
	return k.db.ingest(full)
}

func (k *Bulk) take() map[Hash][]byte {
	full := k.pending
	k.pending, k.size = map[Hash][]byte{}, 0
	return full
}

// Flush makes every blob readable. They are durable after the next synced
// commit. No Put may run meanwhile.
func (k *Bulk) Flush() error {
	if k.size == 0 {
		return nil
	}
	b := k.db.NewBatch()
	k.FlushWith(b)
	return b.CommitUnsynced()
}

// FlushWith is Flush as part of a batch, whose commit reports any error.
func (k *Bulk) FlushWith(b *Batch) {
	if k.size >= batchSize {
		b.note(k.db.ingest(k.take()))
	}
	for h, value := range k.take() {
		b.Set(h.key(), value)
	}
}

// Close lets a collection have the blobs that nothing refers to.
func (k *Bulk) Close() {
	for h := range k.stored {
		k.db.pins.remove(h)
	}
	k.stored = nil
}

func (db *DB) ingest(blobs map[Hash][]byte) (err error) {
	if err := db.Err(); err != nil {
		return err
	}
	// Pebble removes files with such names when it opens, which cleans up after a crash.
	path := db.disk.PathJoin(db.dir, fmt.Sprintf("temporary.%d.dbtmp", rand.Int64()))
	if err = wrap("write the store", db.writeTable(path, blobs)); err == nil {
		err = db.write("write the store", func() error { return db.pebble.Ingest(context.Background(), []string{path}) })
	}
	if err != nil {
		_ = db.disk.Remove(path) // It may not exist.
	}
	return err
}

func (db *DB) writeTable(path string, blobs map[Hash][]byte) error {
	f, err := db.disk.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	w := sstable.NewWriter(objstorageprovider.NewFileWritable(f), sstable.WriterOptions{
		TableFormat: sstable.TableFormatPebblev4, Compression: sstable.NoCompression, FilterPolicy: filter,
	})
	for _, h := range slices.SortedFunc(maps.Keys(blobs), func(a, b Hash) int { return bytes.Compare(a[:], b[:]) }) {
		if err = w.Set([]byte(h.key()), blobs[h]); err != nil {
			break
		}
	}
	return errors.Join(err, w.Close())
}
