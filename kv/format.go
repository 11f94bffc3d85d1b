package kv

import (
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Format is the version of everything in the store: key layout and values.
const Format = 1

// formatFile stands beside Pebble's files, since opening those writes to them.
const formatFile = "FORMAT"

func checkFormat(disk vfs.FS, dir string) error {
	path := disk.PathJoin(dir, formatFile)
	f, err := disk.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return wrap("create "+path, writeFormat(disk, dir))
	} else if err != nil {
		return wrap("read "+path, err)
	}
	text, err := io.ReadAll(io.LimitReader(f, 64))
	if err = errors.Join(err, f.Close()); err != nil {
		return wrap("read "+path, err)
	}
	if found := strings.TrimSpace(string(text)); found != strconv.Itoa(Format) {
		return rpc.Errorf(rpc.CodeSchemaMismatch,
			"the store in %s has format %q and this build reads format %d; upgrade agent-lsp (nothing was changed)", dir, found, Format)
	}
	return nil
}

// writeFormat leaves a whole file or none. Pebble syncs the folder when it opens.
func writeFormat(disk vfs.FS, dir string) error {
	if err := disk.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	syncAbove(disk, dir)
	path := disk.PathJoin(dir, formatFile)
	f, err := disk.Create(path+".new", vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = f.Write([]byte(strconv.Itoa(Format) + "\n"))
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return disk.Rename(path+".new", path)
}

// syncAbove makes the folders that lead to a new store durable, since any of them
// may be new too. One that refuses, such as another user's, is not new.
func syncAbove(disk vfs.FS, dir string) {
	for parent := disk.PathDir(dir); parent != dir; dir, parent = parent, disk.PathDir(parent) {
		if f, err := disk.OpenDir(parent); err == nil {
			_ = f.Sync()
			_ = f.Close()
		}
	}
}
