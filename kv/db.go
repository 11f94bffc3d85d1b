// Package kv is the store: ordered keys, atomic batches and verified blobs, on
// Pebble. Its errors carry rpc.CodeStorage, rpc.CodeCorrupt or
// rpc.CodeSchemaMismatch; absence is ErrNotFound.
package kv

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// ErrNotFound reports that a key or blob is absent.
var ErrNotFound = errors.New("not in the store")

const (
	// Pebble takes its two memtables of 4 MiB out of this, which leaves nothing of its default.
	cacheSize = 24 << 20
	// Hashes spread over every table, so without a filter a look-up reads a block of each.
	filter = bloom.FilterPolicy(10)
)

// Options configure a store.
type Options struct {
	FS  vfs.FS // The disk by default.
	Log zerolog.Logger
}

// DB is an open store. It is safe for concurrent use.
type DB struct {
	pebble *pebble.DB
	disk   vfs.FS
	dir    string
	pins   pins

	syncing sync.RWMutex // Read-held by each commit that Settle waits out.
	ahead   atomic.Bool  // No sync has begun since the last CommitAhead.

	failOnce sync.Once
	failed   chan struct{}
	failure  error
}

// Open opens the store in dir, or creates it. A store in a newer format is
// refused before any byte of it is written.
func Open(dir string, opts Options) (*DB, error) {
	if opts.FS == nil {
		opts.FS = vfs.Default
	}
	if err := checkFormat(opts.FS, dir); err != nil {
		return nil, err
	}
	db := &DB{disk: opts.FS, dir: dir, failed: make(chan struct{})}
	options := &pebble.Options{
		FS:                 haltingFS{opts.FS, db},
		Logger:             logger{opts.Log},
		FormatMajorVersion: pebble.FormatValueSeparation,
		CacheSize:          cacheSize,
		// A first capture adds many overlapping tables. A turn's commits must not wait for them to be merged.
		L0StopWritesThreshold: 1000,
		// The default ends the process. A damaged table fails its readers alone.
		EventListener: &pebble.EventListener{DataCorruption: func(info pebble.DataCorruptionInfo) {
			opts.Log.Error().Str("file", info.Path).Msg("damaged table")
		}},
	}
	options.Levels[0].FilterPolicy = filter // The other levels inherit it.
	// The default wakes ten times a second to see whether more compactions may run at once. Here it is always one.
	options.Experimental.CompactionScheduler = pebble.NewConcurrencyLimitSchedulerWithNoPeriodicGrantingForTest()
	err := db.write("open "+dir, func() (err error) {
		db.pebble, err = pebble.Open(dir, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return db, nil
}

// Close releases the store. Nothing may use it afterwards.
func (db *DB) Close() error {
	if err := db.Err(); err != nil {
		return err // Pebble cannot be closed after a failed commit.
	}
	// The next Open would have to replay the log and write this table while a client waits.
	if err := db.write("close the store", db.pebble.Flush); err != nil {
		return err
	}
	return db.write("close the store", db.pebble.Close)
}

// Failed is closed once a write has failed. The store then refuses all writes,
// and all reads, which could show what is not durable. Only a new process can open it again.
func (db *DB) Failed() <-chan struct{} { return db.failed }

// Err returns the error of the write that failed, if one has.
func (db *DB) Err() error {
	select {
	case <-db.failed:
		return db.failure
	default:
		return nil
	}
}

// Size returns the bytes that the store takes on disk, less the tables that Pebble is about to delete.
func (db *DB) Size() int64 {
	m := db.pebble.Metrics()
	return int64(m.DiskSpaceUsage() - m.Table.Local.ObsoleteSize - m.Table.Local.ZombieSize)
}

// Get returns a copy of a key's value.
func (db *DB) Get(key Key) ([]byte, error) {
	if err := db.Err(); err != nil {
		return nil, err
	}
	value, closer, err := db.pebble.Get([]byte(key))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, wrap("read the store", err)
	}
	return bytes.Clone(value), closer.Close()
}

// GetJSON decodes a value written by Batch.SetJSON.
func (db *DB) GetJSON(key Key, into any) error {
	value, err := db.Get(key)
	if err != nil {
		return err
	}
	return Decode(value, into)
}

// Decode decodes a value written by Batch.SetJSON.
func Decode(value []byte, into any) error {
	if err := json.Unmarshal(value, into); err != nil {
		return rpc.Errorf(rpc.CodeCorrupt, "a stored record is damaged (%w); run `agent-lsp doctor`", err)
	}
	return nil
}

// Stop ends a Scan early, without an error.
var Stop = errors.New("stop scanning") //nolint:revive,staticcheck // A signal, like fs.SkipAll.

// Scan calls visit for each key of r in one consistent view. The slices are
// valid only during the call.
func (db *DB) Scan(r Range, visit func(key, value []byte) error) error {
	if err := db.Err(); err != nil || r.From >= r.To {
		return err
	}
	it, err := db.pebble.NewIter(&pebble.IterOptions{LowerBound: []byte(r.From), UpperBound: []byte(r.To)})
	if err != nil {
		return wrap("read the store", err)
	}
	first, next := it.First, it.Next
	if r.Reverse {
		first, next = it.Last, it.Prev
	}
	for ok := first(); ok; ok = next() {
		value, valueErr := it.ValueAndErr()
		if valueErr != nil {
			break
		}
		if err = visit(it.Key(), value); err != nil {
			break
		}
	}
	if closeErr := it.Close(); err == nil || errors.Is(err, Stop) {
		return wrap("read the store", closeErr)
	}
	return err
}

func wrap(op string, err error) error {
	switch {
	case err == nil:
		return nil
	case pebble.IsCorruptionError(err):
		cause, _, _ := strings.Cut(err.Error(), "\n") // What follows is Pebble's own bookkeeping.
		return rpc.Errorf(rpc.CodeCorrupt, "%s: it is damaged (%s); run `agent-lsp doctor`", op, cause)
	default:
		return rpc.Errorf(rpc.CodeStorage, "%s: %w; check the data folder's disk space and permissions, then try again", op, err)
	}
}

// logger adapts zerolog to Pebble, which expects Fatalf not to return.
type logger struct{ log zerolog.Logger }

func (l logger) Infof(format string, args ...any)  { l.log.Debug().Msgf(format, args...) }
func (l logger) Errorf(format string, args ...any) { l.log.Error().Msgf(format, args...) }
func (l logger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	panic(fmt.Sprintf(format, args...))
}
