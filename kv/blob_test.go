package kv

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/agent-lsp/agent-lsp/rpc"
)

func blobStore(t *testing.T) *DB {
	t.Helper()
	t.Parallel()
	db, err := Open(t.TempDir(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func putBlob(t *testing.T, db *DB, content []byte) (h Hash) {
	t.Helper()
	if err := db.Update(func(b *Batch) error { h = b.PutBlob(content); return nil }); err != nil {
		t.Fatal(err)
	}
	return h
}

func wantBlob(t *testing.T, db *DB, content []byte) {
	t.Helper()
	if got, err := db.Blob(Sum(content)); err != nil || !bytes.Equal(got, content) {
		t.Fatalf("a blob of %d bytes came back as %d: %v", len(content), len(got), err)
	}
}

func TestBlobsOfEverySizeComeBack(t *testing.T) {
	db := blobStore(t)
	for i, size := range []int{0, 1, chunkSize - 1, chunkSize, chunkSize + 1, 2 * chunkSize, tableSize + 5} {
		batched, streamed := noise(byte(i), size), noise(byte(100+i), size)
		putBlob(t, db, batched)
		bulk := db.NewBulk()
		h, err := bulk.Put(bytes.NewReader(streamed))
		if err = errors.Join(err, bulk.Flush()); err != nil || h != Sum(streamed) {
			t.Fatalf("size %d: hash %s, %v", size, h, err)
		}
		bulk.Close()
		wantBlob(t, db, batched)
		wantBlob(t, db, streamed)
	}
}

func TestDamagedBlobIsReportedAndRepaired(t *testing.T) {
	db := blobStore(t)
	content := []byte("precious")
	for _, value := range [][]byte{nil, []byte("zjunk"), pack(nil, []byte("other"))} {
		if err := db.Update(func(b *Batch) error { b.Set(Sum(content).key(), value); return nil }); err != nil {
			t.Fatal(err)
		}
		if _, err := db.Blob(Sum(content)); rpc.CodeOf(err) != rpc.CodeCorrupt {
			t.Fatalf("reading %q: %v", value, err)
		}
		putBlob(t, db, content)
		wantBlob(t, db, content)
	}
}

func TestCollectionFreesDiskAndSparesWriters(t *testing.T) {
	db := blobStore(t)
	rooted, inFlight, late := noise(1, 2*chunkSize+9), []byte("in flight"), []byte("late")
	garbage := putBlob(t, db, append(rooted[:chunkSize:chunkSize], noise(2, 12*chunkSize)...))
	putBlob(t, db, rooted)
	putBlob(t, db, inFlight)
	open := db.NewBatch()
	open.PutBlob(inFlight)
	count, size, err := db.CollectBlobs(t.Context(), func(keep func(Hash)) error {
		keep(Sum(rooted))
		putBlob(t, db, late)
		return open.Commit()
	})
	if err != nil || count != 13 || size < 12*chunkSize {
		t.Fatalf("collected %d blobs of %d bytes: %v", count, size, err)
	}
	if _, err := db.Blob(garbage); !errors.Is(err, ErrNotFound) {
		t.Errorf("garbage: %v", err)
	}
	for _, content := range [][]byte{rooted, inFlight, late} {
		wantBlob(t, db, content)
	}
	if used, err := db.pebble.EstimateDiskUsage([]byte("a"), []byte("z")); err != nil || used > 3*chunkSize {
		t.Errorf("tables still take %d bytes: %v", used, err)
	}
}
