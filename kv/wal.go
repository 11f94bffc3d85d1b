package kv

import (
	"fmt"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// walFS keeps failures of the write-ahead log from Pebble. One that it meets
// while it changes logs, as every large batch makes it do, ends the process
// beyond any recover, and no client would learn why. So the store is marked as
// failed and the write never returns; commit does not wait for it.
type walFS struct {
	vfs.FS
	db *DB
}

func (fs walFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := fs.FS.Create(name, category)
	return fs.watch(name, f, err)
}

func (fs walFS) ReuseForWrite(oldName, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := fs.FS.ReuseForWrite(oldName, name, category)
	return fs.watch(name, f, err)
}

func (fs walFS) watch(name string, f vfs.File, err error) (vfs.File, error) {
	if !strings.HasSuffix(name, ".log") || fs.db.haltOn(err) != nil {
		return f, err
	}
	return walFile{f, fs.db}, nil
}

type walFile struct {
	vfs.File
	db *DB
}

func (f walFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	return n, f.db.haltOn(err)
}

func (f walFile) Sync() error     { return f.db.haltOn(f.File.Sync()) }
func (f walFile) SyncData() error { return f.db.haltOn(f.File.SyncData()) }

// haltOn returns an error only while the store opens.
func (db *DB) haltOn(err error) error {
	if err != nil && db.opened.Load() {
		db.fail(err)
		select {}
	}
	return err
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
