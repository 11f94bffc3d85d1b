package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// MaxWalk is the most entries that one Walk looks at.
const MaxWalk = 1_000_000

// Entry is a regular file or a link that Walk found.
type Entry struct {
	Name string // Relative to the folder that was walked, with forward slashes.
	Link bool
}

// Walk lists the files below a folder, in the order of their paths, without
// following links. It leaves out .git, folders that cannot be read, those that
// descend (which may be nil) refuses, and what is ignored. The folder itself was
// asked for by name, so it is listed even if it is ignored.
func (w *Workspace) Walk(ctx context.Context, dir Path, descend func(name string) bool) ([]Entry, error) {
	k := &walker{top: withSeparator(dir.Abs), descend: descend, spare: make(chan struct{}, runtime.GOMAXPROCS(0))}
	root := &folder{}
	k.list(ctx, root, "", w.ignoreAt(dir.Abs))
	k.running.Wait()
	if k.count.Load() > MaxWalk {
		return nil, fmt.Errorf("%s holds more than %d files; name a folder within it", dir.Rel, MaxWalk)
	}
	return root.flatten(make([]Entry, 0, k.count.Load())), ctx.Err()
}

type walker struct {
	top     string
	descend func(string) bool
	spare   chan struct{} // One slot for each goroutine.
	running sync.WaitGroup
	count   atomic.Int64
}

// folder is a sorted listing, each part of which one goroutine fills.
type folder []struct {
	Entry
	below *folder
}

func (k *walker) list(ctx context.Context, into *folder, dir string, ignore *Ignore) {
	entries, _ := os.ReadDir(k.top + dir)
	if ctx.Err() != nil || k.count.Add(int64(len(entries))) > MaxWalk {
		return
	}
	if dir != "" {
		has := func(name string) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
		}
		ignore = ignore.load(dir, has(".gitignore"), has(".git"))
	}
	*into = make(folder, len(entries))
	for n, entry := range entries {
		name, item := dir+entry.Name(), &(*into)[n]
		switch {
		case entry.Name() == ".git" || ignore.Match(name, entry.IsDir()):
		case entry.Type()&^fs.ModeSymlink == 0:
			item.Entry = Entry{name, !entry.Type().IsRegular()}
		case entry.IsDir() && (k.descend == nil || k.descend(name)):
			item.below = &folder{}
			k.run(func() { k.list(ctx, item.below, name+"/", ignore) })
		}
	}
}

// run calls f on another goroutine if there is one to spare.
func (k *walker) run(f func()) {
	select {
	case k.spare <- struct{}{}:
		k.running.Go(func() {
			defer func() { <-k.spare }()
			f()
		})
	default:
		f()
	}
}

func (f *folder) flatten(entries []Entry) []Entry {
	for _, item := range *f {
		if item.below != nil {
			entries = item.below.flatten(entries)
		} else if item.Name != "" {
			entries = append(entries, item.Entry)
		}
	}
	return entries
}

// ComparePaths orders paths as Walk does: by each part in turn.
func ComparePaths(a, b string) int {
	return strings.Compare(strings.ReplaceAll(a, "/", "\x00"), strings.ReplaceAll(b, "/", "\x00"))
}
