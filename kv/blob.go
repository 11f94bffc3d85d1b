package kv

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Hash is the SHA-256 of a blob's content. The zero Hash names nothing.
type Hash [sha256.Size]byte

// Sum returns the hash of content.
func Sum(content []byte) Hash { return sha256.Sum256(content) }

// SumOf returns the hash of what r holds.
func SumOf(r io.Reader) (Hash, error) {
	buffer, sum := chunks.Get().(*[chunkSize]byte), sha256.New()
	defer chunks.Put(buffer)
	_, err := io.CopyBuffer(sum, r, buffer[:])
	return Hash(sum.Sum(nil)), err
}

// ParseHash reads the hexadecimal form.
func ParseHash(text string) (h Hash, err error) {
	err = h.UnmarshalText([]byte(text))
	return h, err
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText writes the hexadecimal form.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText reads the hexadecimal form.
func (h *Hash) UnmarshalText(text []byte) error {
	raw, err := hex.AppendDecode(nil, text)
	if err != nil || len(raw) != len(h) {
		return rpc.Errorf(rpc.CodeInvalidParams, "%.80q is not a content hash; give 64 hexadecimal digits", text)
	}
	*h = Hash(raw)
	return nil
}

func (h Hash) key() Key { return Blobs.Str(string(h[:])) }

// Content longer than chunkSize is a list of chunks, each a blob in its own
// right. That bounds memory, and versions of a large file share what is equal.
const chunkSize = 1 << 20

// A blob's value starts with one of these.
const (
	tagPacked = 'z' // A zstd frame follows.
	tagChunks = 'l' // The chunks' hashes follow.
)

// The options are constants, so neither constructor can fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(chunkSize), zstd.WithEncoderConcurrency(Parallelism()))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(2*chunkSize))
		return d
	})
	chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}
)

// Parallelism is how many goroutines can usefully store blobs at once. Each
// holds a few chunks of memory.
func Parallelism() int { return min(runtime.GOMAXPROCS(0), 8) }

// pack appends the value of a blob of at most chunkSize bytes.
func pack(dst, content []byte) []byte { return encoder().EncodeAll(content, append(dst, tagPacked)) }

// PutBlob stores content, which repairs a damaged copy.
func (b *Batch) PutBlob(content []byte) Hash {
	put := func(h Hash, value []byte) error {
		b.KeepBlob(h)
		b.Set(h.key(), value)
		return nil
	}
	if len(content) > chunkSize {
		h, err := split(bytes.NewReader(content), put)
		b.note(err)
		return h
	}
	h := Sum(content)
	b.note(put(h, pack(nil, content)))
	return h
}

// split reads r to its end and gives put the blobs that hold it. The value is
// valid only during the call.
func split(r io.Reader, put func(h Hash, value []byte) error) (Hash, error) {
	in, out := chunks.Get().(*[chunkSize]byte), chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(in)
	defer chunks.Put(out)
	whole, list := sha256.New(), []byte{tagChunks}
	for {
		n, err := io.ReadFull(r, in[:])
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return Hash{}, err
		}
		h, last := Sum(in[:n]), n < chunkSize
		if last && len(list) == 1 {
			return h, put(h, pack(out[:0], in[:n]))
		}
		if n > 0 {
			whole.Write(in[:n])
			list = append(list, h[:]...)
			if err := put(h, pack(out[:0], in[:n])); err != nil {
				return Hash{}, err
			}
		}
		if last {
			if h = Hash(whole.Sum(nil)); len(list) == 1+len(h) {
				return h, nil // Exactly one chunk, which is stored.
			}
			return h, put(h, list)
		}
	}
}

// Blob returns verified content.
func (db *DB) Blob(h Hash) ([]byte, error) {
	var content []byte
	err := db.eachChunk(h, func(frame []byte, count int) (err error) {
		if content == nil && count > 1 {
			content = make([]byte, 0, count*chunkSize)
		}
		if content, err = decoder().DecodeAll(frame, content); err != nil {
			return damaged(h)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if Sum(content) != h {
		return nil, damaged(h)
	}
	return content, nil
}

// BlobSize returns the bytes that a blob takes in the store.
func (db *DB) BlobSize(h Hash) (size int64, err error) {
	err = db.eachChunk(h, func(frame []byte, _ int) error {
		size += int64(len(frame))
		return nil
	})
	return size, err
}

// eachChunk gives visit each of a blob's frames, and how many there are.
func (db *DB) eachChunk(h Hash, visit func(frame []byte, count int) error) error {
	value, err := db.Get(h.key())
	if err != nil {
		return err
	}
	list := chunksOf(value)
	for i := range max(len(list), 1) {
		if list != nil {
			if value, err = db.Get(list[i].key()); err != nil {
				return err
			}
		}
		if len(value) == 0 || value[0] != tagPacked {
			return damaged(h)
		}
		if err := visit(value[1:], max(len(list), 1)); err != nil {
			return err
		}
	}
	return nil
}

// chunksOf returns the chunks that a value lists, if it is a list.
func chunksOf(value []byte) (list []Hash) {
	if len(value)%sha256.Size != 1 || value[0] != tagChunks {
		return nil
	}
	for raw := range slices.Chunk(value[1:], sha256.Size) {
		list = append(list, Hash(raw))
	}
	return list
}

func damaged(h Hash) error {
	return rpc.Errorf(rpc.CodeCorrupt, "stored content %s is damaged; run `agent-lsp doctor`", h)
}
