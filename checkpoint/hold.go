package checkpoint

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// harm says why reverting a trail may do harm, or returns "".
func (pl *planner) harm(t trail, now, target version) string {
	everyones := pl.Checkpoint != ""
	if everyones && pl.start.Head.otherBranch(pl.head) {
		return otherBranch(pl.start.Head)
	}
	for _, c := range t.changes {
		switch {
		case c.Doubt != "" && !everyones:
			return "its author is uncertain: " + c.Doubt
		case c.Moved:
			return "the command that changed it also moved git's HEAD or stash, which a rewind leaves as they are"
		case c.Head.otherBranch(pl.head):
			return otherBranch(c.Head)
		}
	}
	ignored := func() bool { return inside(t.path) && pl.rules().Match(t.path, now.Kind == folder) }
	switch {
	case pl.Rewind != "" || len(t.changes) == 0:
	case now.Kind == file && !isText(now.data) && ignored():
		return "it is an ignored binary file, which a program may be using"
	case everyones && target.Kind == absent && t.changes[0].By == rpc.AuthorUser && ignored():
		return "git ignores it, and the agent did not create it"
	}
	return ""
}

func otherBranch(was head) string {
	return fmt.Sprintf("it was changed on another git branch (%s)", cmp.Or(was.Branch, "a detached HEAD"))
}

// databaseOf returns path if it holds or held an SQLite database, or "".
func databaseOf(path string, versions ...version) string {
	for _, v := range versions {
		if v.Kind == file && bytes.HasPrefix(v.data, []byte("SQLite format 3\x00")) {
			return path
		}
	}
	return ""
}

// sidecarOf returns the database that a path would be a sidecar file of, or "".
func sidecarOf(path string) string {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if database, ok := strings.CutSuffix(path, suffix); ok {
			return database
		}
	}
	return ""
}

// holdDatabases holds each database together with its sidecar files, since one
// without the others may be corrupt.
func (l *Log) holdDatabases(steps []*planned) {
	units := map[string][]*planned{}
	for _, s := range steps { // A database sorts before its sidecars.
		if database := sidecarOf(s.path()); database != "" && (units[database] != nil || l.isDatabase(database)) {
			s.unit = database
		}
		if s.unit != "" {
			units[s.unit] = append(units[s.unit], s)
		}
	}
	for _, unit := range units {
		lost := slices.ContainsFunc(unit, func(s *planned) bool { return s.status == rpc.FileUnrestorable })
		for _, s := range unit {
			if s.possible() && lost {
				s.status, s.reason = rpc.FileUnrestorable, "another file of the same database cannot be restored"
			} else if s.automatic() || s.status == rpc.FileHeld {
				s.status, s.reason = rpc.FileHeld, "it is part of a database, whose files are reverted together; close the programs that use it first"
			}
		}
	}
}

func (l *Log) isDatabase(path string) bool {
	f, err := workspace.OpenRead(l.abs(path))
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 16))
	return databaseOf(path, fileVersion(start, 0)) != ""
}

// holdMoves holds a path that was moved from one that is not being restored,
// since it has the only copy. It reports whether it held any.
func holdMoves(trails []trail, steps []*planned) (held bool) {
	byPath, arrivals := map[string]*planned{}, map[kv.Hash][]trail{}
	for _, s := range steps {
		byPath[s.path()] = s
	}
	var stuck []trail
	for _, t := range trails {
		if s := byPath[t.path]; s != nil && !s.automatic() && s.status != rpc.FileNoop {
			stuck = append(stuck, t)
			continue
		}
		for _, c := range t.changes {
			if c.After.Kind == file {
				arrivals[c.After.Hash] = append(arrivals[c.After.Hash], t)
			}
		}
	}
	delete(arrivals, kv.Sum(nil))
	for i := 0; i < len(stuck); i++ {
		for _, c := range stuck[i].changes {
			if c.Before.Kind != file || c.After.Kind == file {
				continue
			}
			for _, to := range arrivals[c.Before.Hash] {
				if s := byPath[to.path]; s != nil && s.automatic() {
					s.status, s.reason, held = rpc.FileHeld, fmt.Sprintf("it was moved from %s, which is not being restored", wire(c.path)), true
				}
				stuck = append(stuck, to)
			}
			delete(arrivals, c.Before.Hash)
		}
	}
	return held
}
