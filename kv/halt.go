package kv

import (
	"fmt"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// haltingFS keeps failed writes from Pebble, which answers one to its log or
// manifest by ending the process, and one to a table by trying again for ever.
// No client would learn why. So the store is marked as failed and the write
// never returns; nothing that goes through DB.write waits for it.
type haltingFS struct {
	vfs.FS
	db *DB
}

func (fs haltingFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := fs.FS.Create(name, category)
	return haltingFile{f, fs.db}, fs.db.haltOn(err)
}

func (fs haltingFS) ReuseForWrite(oldName, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := fs.FS.ReuseForWrite(oldName, name, category)
	return haltingFile{f, fs.db}, fs.db.haltOn(err)
}

func (fs haltingFS) OpenDir(name string) (vfs.File, error) {
	f, err := fs.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return haltingFile{f, fs.db}, nil
}

type haltingFile struct {
	vfs.File
	db *DB
}

func (f haltingFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	return n, f.db.haltOn(err)
}

func (f haltingFile) SyncTo(length int64) (bool, error) {
	whole, err := f.File.SyncTo(length)
	return whole, f.db.haltOn(err)
}

func (f haltingFile) Sync() error     { return f.db.haltOn(f.File.Sync()) }
func (f haltingFile) SyncData() error { return f.db.haltOn(f.File.SyncData()) }

// haltOn returns nil, or does not return.
func (db *DB) haltOn(err error) error {
	if err != nil {
		db.fail(err)
		select {}
	}
	return nil
}

func (db *DB) fail(cause error) {
	db.failOnce.Do(func() {
		db.failure = wrap("write the store", cause)
		close(db.failed)
	})
}

// write runs a write of Pebble's until it returns or the store fails.
func (db *DB) write(op string, do func() error) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil { // Pebble's answer to other failed writes.
				db.fail(fmt.Errorf("%v", cause))
			}
		}()
		done <- wrap(op, do())
	}()
	select {
	case err := <-done:
		return err
	case <-db.failed:
		return db.failure
	}
}
