package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

const (
	firstRead  = 64 << 10 // Enough to know a binary file, and all of most others.
	maxWorkers = 8
)

// File is a file to search: the one at Abs on disk, else Data.
type File struct {
	Name string
	Abs  string
	Data []byte
}

// Found is what came of one file.
type Found struct {
	Matches []string
	Err     error
}

// Files calls find with the text of each file that is not binary, in parallel, and
// returns the results in order. It stops once there are more than limit, but files
// are started in order, so the first limit+1 are the same on every run.
func Files(ctx context.Context, files []File, limit int, find func(name string, text []byte) []string) []Found {
	found := make([]Found, len(files))
	var next, total atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(files)) {
		workers.Go(func() {
			var r reader
			for ctx.Err() == nil && total.Load() <= int64(limit) {
				i := next.Add(1) - 1
				if i >= int64(len(files)) {
					return
				}
				found[i] = r.search(files[i], find)
				total.Add(int64(len(found[i].Matches)))
			}
		})
	}
	workers.Wait()
	return found
}

// reader reads one file after another into the same memory.
type reader struct{ buf []byte }

func (r *reader) search(file File, find func(string, []byte) []string) (found Found) {
	defer func() { // No caller's recover reaches this goroutine.
		if p := recover(); p != nil {
			found.Err = fmt.Errorf("internal error: %v", p)
		}
	}()
	data, err := r.read(file)
	if text, isText := workspace.DecodeBytes(data); isText && err == nil {
		found.Matches = find(file.Name, text)
	}
	return Found{found.Matches, err}
}

// read returns only the start of a binary file.
func (r *reader) read(file File) ([]byte, error) {
	if file.Abs == "" {
		return file.Data, nil
	}
	f, err := workspace.OpenRead(file.Abs)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for size, want := 0, firstRead; ; want = min(4*want, workspace.MaxFileSize+1) {
		r.buf = slices.Grow(r.buf[:size], want-size)[:want]
		n, err := io.ReadFull(f, r.buf[size:])
		if size += n; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return r.buf[:size], nil
		} else if err != nil {
			return nil, err
		} else if size > workspace.MaxFileSize {
			return nil, workspace.ErrTooLarge
		}
		if _, isText := workspace.DecodeBytes(r.buf[:firstRead]); !isText {
			return r.buf, nil
		}
	}
}
