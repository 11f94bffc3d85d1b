package kv

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Hash is the SHA-256 of a blob's content. The zero Hash names nothing.
type Hash [sha256.Size]byte

// Sum returns the hash of content.
func Sum(content []byte) Hash { return sha256.Sum256(content) }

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

// The options are constants, so neither constructor can fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil)
		return d
	})
)

// PutBlob stores content, which repairs a damaged copy.
func (b *Batch) PutBlob(content []byte) Hash {
	h := Sum(content)
	b.Set(Blobs.Str(string(h[:])), encoder().EncodeAll(content, nil))
	return h
}

// Blob returns verified content.
func (db *DB) Blob(h Hash) ([]byte, error) {
	packed, err := db.Get(Blobs.Str(string(h[:])))
	if err != nil {
		return nil, err
	}
	content, err := decoder().DecodeAll(packed, nil)
	if err != nil || Sum(content) != h {
		return nil, rpc.Errorf(rpc.CodeCorrupt, "stored content %s is damaged; run `agent-lsp doctor`", h)
	}
	return content, nil
}
