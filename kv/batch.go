package kv

import (
	"github.com/cockroachdb/pebble/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agent-lsp/agent-lsp/internal/failpoint"
)

// Batch is a set of writes that commit together or not at all. Several
// packages may write into one. It is not safe for concurrent use.
type Batch struct {
	db    *DB
	batch *pebble.Batch
	err   error
	done  []func(committed bool)
}

// NewBatch returns an empty batch. End it with Commit, CommitUnsynced or Discard.
func (db *DB) NewBatch() *Batch { return &Batch{db: db, batch: db.pebble.NewBatch()} }

// Update commits, synced, what fill writes, unless fill fails.
func (db *DB) Update(fill func(*Batch) error) error {
	b := db.NewBatch()
	defer b.Discard()
	if err := fill(b); err != nil {
		return err
	}
	return b.Commit()
}

// Set writes a key.
func (b *Batch) Set(key Key, value []byte) { b.note(b.batch.Set([]byte(key), value, nil)) }

// SetJSON writes a key as Encode does.
func (b *Batch) SetJSON(key Key, value any) {
	data, err := Encode(value)
	b.note(err)
	b.Set(key, data)
}

// Encode encodes a record as JSON. Invalid UTF-8 in a string is replaced, so
// file content and file names must travel as bytes.
func Encode(value any) ([]byte, error) {
	return json.Marshal(value, jsontext.AllowInvalidUTF8(true))
}

// Delete removes a key.
func (b *Batch) Delete(key Key) { b.note(b.batch.Delete([]byte(key), nil)) }

// DeleteRange removes every key of r.
func (b *Batch) DeleteRange(r Range) { b.note(b.batch.DeleteRange([]byte(r.From), []byte(r.To), nil)) }

// Len returns the batch's size in bytes.
func (b *Batch) Len() int { return b.batch.Len() }

// Empty reports whether nothing was written.
func (b *Batch) Empty() bool { return b.batch.Empty() }

// OnDone registers f to run once, when the batch has committed or never will.
func (b *Batch) OnDone(f func(committed bool)) { b.done = append(b.done, f) }

// Commit applies the batch and returns once it is durable, together with
// every batch committed before it. Readers may see it a moment earlier.
func (b *Batch) Commit() error {
	if b.Empty() {
		b.note(b.batch.LogData(nil, nil)) // Pebble does not sync for an empty batch.
	}
	failpoint.Hit("kv.beforeSync")
	err := b.commit(pebble.Sync)
	failpoint.Hit("kv.afterSync")
	return err
}

// CommitUnsynced applies the batch. A crash may lose it until the next Commit.
func (b *Batch) CommitUnsynced() error { return b.commit(pebble.NoSync) }

// CommitAhead is CommitUnsynced, but leaves it to the caller to run the OnDone
// functions, by calling done once a later sync has made the batch durable.
func (b *Batch) CommitAhead() (done func(), err error) {
	waiting := b.done
	b.done = nil
	b.db.syncing.RLock()
	err = b.CommitUnsynced()
	b.db.ahead.Store(true)
	b.db.syncing.RUnlock()
	done = func() {
		for _, f := range waiting {
			f(err == nil)
		}
	}
	if err != nil {
		done()
	}
	return done, err
}

// Discard drops the batch. It does nothing after a commit.
func (b *Batch) Discard() { b.end(false) }

func (b *Batch) commit(opts *pebble.WriteOptions) (err error) {
	defer func() { b.end(err == nil) }()
	if b.note(b.db.Err()); b.err != nil {
		return b.err
	}
	batch := b.batch
	if opts.Sync {
		b.db.syncing.RLock()
		defer b.db.syncing.RUnlock()
		b.db.ahead.Store(false)
	}
	return b.db.write("write the store", func() error { return batch.Commit(opts) })
}

func (b *Batch) end(committed bool) {
	if b.batch == nil {
		return
	}
	if b.db.Err() == nil {
		_ = b.batch.Close() // It only returns the batch to a pool.
	}
	b.batch = nil
	for _, f := range b.done {
		f(committed)
	}
}

func (b *Batch) note(err error) {
	if b.err == nil {
		b.err = err
	}
}

// Sync makes every committed batch durable.
func (db *DB) Sync() error { return db.NewBatch().Commit() }

// Settle returns once what has been read from Commit and CommitAhead is durable.
// It is for readers that share no lock with the writer, since Pebble shows a batch before its sync ends.
func (db *DB) Settle() error {
	db.syncing.Lock()
	ahead := db.ahead.Load()
	if db.syncing.Unlock(); ahead {
		return db.Sync()
	}
	return db.Err()
}
