package kv

import "encoding/binary"

// Key is a key or a prefix of keys. Keys sort as bytes.
type Key string

// The key spaces. The package named with each lays out what is below it, and
// docs/storage.md describes them all.
const (
	Blobs     Key = "b/" // kv: content by SHA-256
	Threads   Key = "t/" // thread: everything of one thread, under its id
	Lists     Key = "l/" // thread: threads by recency, and those with work in flight
	Approvals Key = "a/" // thread: pending approvals in queue order
	Requests  Key = "q/" // thread: idempotency keys of requests that name no thread
	Files     Key = "c/" // checkpoint: file index, change log, intents, rewinds
	Rules     Key = "p/" // policy: remembered rules and trusted configuration
)

// Dir appends a name and a slash.
func (k Key) Dir(name string) Key { return k + Key(name) + "/" }

// Str appends s as it is.
func (k Key) Str(s string) Key { return k + Key(s) }

// Num appends n so that keys sort by it.
func (k Key) Num(n uint64) Key { return Key(binary.BigEndian.AppendUint64([]byte(k), n)) }

// LastNum reads the number that ends a key.
func LastNum(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }

// Range is the keys from From up to, but not including, To.
type Range struct {
	From, To Key
	Reverse  bool
}

// Prefix returns the range of keys that start with k.
func Prefix(k Key) Range {
	end := []byte(k)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return Range{From: k, To: Key(end)}
}

// Backward returns the same keys, last first.
func (r Range) Backward() Range { return Range{r.From, r.To, true} }
