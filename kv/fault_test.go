package kv_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const deepFolder = "/data/workspaces/one/store"

func TestANewStoreSurvivesPowerLossWithTheFoldersAboveIt(t *testing.T) {
	disk := vfs.NewCrashableMem()
	if err := disk.MkdirAll("/data/workspaces/one", 0o700); err != nil { // As a client does, unsynced.
		t.Fatal(err)
	}
	db, err := kv.Open(deepFolder, kv.Options{FS: disk})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var h kv.Hash
	if err := db.Update(func(b *kv.Batch) error { h = b.PutBlob([]byte("kept")); return nil }); err != nil {
		t.Fatal(err)
	}
	expectAfterPowerLoss(t, disk, []kv.Hash{h})
}

// The disk fails from its nth write on, for every n of a life that opens, commits, changes logs, ingests, compacts and reopens.
func TestWhatRanAheadIsDurableOnceSettled(t *testing.T) {
	for _, emptyCommit := range []bool{false, true} {
		disk := vfs.NewCrashableMem()
		db, err := kv.Open("/store", kv.Options{FS: disk})
		if err != nil {
			t.Fatal(err)
		}
		b := db.NewBatch()
		b.Set("key", nil)
		if _, err = b.CommitAhead(); err == nil && emptyCommit {
			err = db.Update(func(*kv.Batch) error { return nil })
		}
		err = errors.Join(err, db.Settle())
		after, errOpen := kv.Open("/store", kv.Options{FS: disk.CrashClone(vfs.CrashCloneCfg{})})
		if errOpen != nil {
			t.Fatal(errOpen)
		}
		_, errGet := after.Get("key")
		if err := errors.Join(err, errGet, after.Close(), db.Close()); err != nil {
			t.Errorf("with an empty commit in between %v: %v", emptyCommit, err)
		}
	}
}

func TestAFailingDiskIsReportedAtOnceAndLosesNothing(t *testing.T) {
	for n, failed := int64(1), true; failed && !t.Failed(); n++ {
		disk, cause := vfs.NewCrashableMem(), []error{syscall.ENOSPC, syscall.EIO}[n%2]
		var writes atomic.Int64
		failing := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			switch op.Kind {
			case errorfs.OpCreate, errorfs.OpRename, errorfs.OpReuseForWrite, errorfs.OpFileWrite, errorfs.OpFileSync, errorfs.OpFileSyncData:
				if writes.Add(1) >= n {
					return cause
				}
			}
			return nil
		}))
		var acknowledged []kv.Hash
		ended := make(chan error)
		go func() { ended <- live(t, failing, &acknowledged) }()
		select {
		case err := <-ended:
			if failed = writes.Load() >= n; err != nil && (rpc.CodeOf(err) != rpc.CodeStorage || !strings.Contains(err.Error(), cause.Error())) {
				t.Errorf("failing from write %d with %q: %v [%s]", n, cause, err, rpc.CodeOf(err))
			} else if !failed {
				t.Logf("%d writes", n-1)
			}
		case <-time.After(time.Minute):
			t.Fatalf("failing from write %d: the store hangs", n)
		}
		expectAfterPowerLoss(t, disk, acknowledged)
	}
}

func live(t *testing.T, disk vfs.FS, acknowledged *[]kv.Hash) error {
	for round := range 2 {
		db, err := kv.Open(deepFolder, kv.Options{FS: disk})
		if err != nil {
			return err
		}
		if err := fill(db, round, acknowledged); err != nil {
			if _, readErr := db.Get("any"); db.Err() != nil && rpc.CodeOf(readErr) != rpc.CodeStorage {
				t.Errorf("a failed store, which may show what is not durable, is still read: %v", readErr)
			}
			return err
		}
		if err := db.Close(); err != nil {
			return err
		}
	}
	return nil
}

func fill(db *kv.DB, round int, acknowledged *[]kv.Hash) error {
	commit := func(content []byte) error {
		b := db.NewBatch()
		h := b.PutBlob(content)
		err := b.Commit()
		if err == nil {
			*acknowledged = append(*acknowledged, h)
		}
		return err
	}
	if round > 0 {
		return commit([]byte("after a restart"))
	}
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	bulk := db.NewBulk()
	for _, step := range []func() error{
		func() error { return commit([]byte("small")) },
		func() error { _, err := bulk.Put(bytes.NewReader(noise)); return err },
		bulk.Flush,
		func() error { bulk.Close(); return commit(noise[:200<<10]) },
		func() error {
			_, _, err := db.CollectBlobs(context.Background(), func(keep func(kv.Hash)) error {
				for _, h := range *acknowledged {
					keep(h)
				}
				return nil
			})
			return err
		},
		func() error { return commit([]byte("left in the log")) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func expectAfterPowerLoss(t *testing.T, disk *vfs.MemFS, blobs []kv.Hash) {
	t.Helper()
	db, err := kv.Open(deepFolder, kv.Options{FS: disk.CrashClone(vfs.CrashCloneCfg{})})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, h := range blobs {
		if _, err := db.Blob(h); err != nil {
			t.Errorf("an acknowledged blob: %v", err)
		}
	}
}
