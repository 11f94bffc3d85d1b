package checkpoint

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// head is where the workspace's repository stands. It is zero without one.
type head struct {
	Branch string `json:"branch,omitzero"` // Empty when detached.
	Commit string `json:"commit,omitzero"`
}

func (h head) String() string {
	if h.Commit == "" {
		return "no commit"
	}
	return strings.TrimSpace(fmt.Sprintf("%s %.8s", h.Branch, h.Commit))
}

// otherBranch reports whether h and now are on different branches.
func (h head) otherBranch(now head) bool {
	return h.Commit != "" && now.Commit != "" && h.Branch != now.Branch
}

// repo reads a repository's files, and never writes them. What cannot be read
// counts as empty.
type repo struct {
	dir    string // This worktree's own files.
	common string // Those that worktrees share.
}

func findRepo(root string) repo {
	for dir := root; ; dir = filepath.Dir(dir) {
		if workspace.Exists(filepath.Join(dir, ".git")) {
			own, common := workspace.GitDirs(dir)
			return repo{own, common}
		}
		if dir == filepath.Dir(dir) {
			return repo{}
		}
	}
}

func readTrimmed(path string) string {
	f, err := workspace.OpenRead(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(f)
	return strings.TrimSpace(string(text))
}

func (r repo) head() head {
	if r.dir == "" {
		return head{}
	}
	text := readTrimmed(filepath.Join(r.dir, "HEAD"))
	if ref, ok := strings.CutPrefix(text, "ref: "); ok {
		return head{strings.TrimPrefix(ref, "refs/heads/"), r.resolve(ref)}
	}
	return head{Commit: text}
}

func (r repo) resolve(ref string) string {
	if commit := readTrimmed(filepath.Join(r.common, ref)); commit != "" {
		return commit
	}
	packed, _, found := strings.Cut(readTrimmed(filepath.Join(r.common, "packed-refs"))+"\n", " "+ref+"\n")
	if !found {
		return ""
	}
	return packed[strings.LastIndexByte(packed, '\n')+1:]
}

// gitState is what tells whether a command moved HEAD or the stash.
type gitState struct {
	repo
	at     head
	stash  int64 // The sizes of the stash's and HEAD's reflogs.
	reflog int64
}

func readGit(root string) gitState {
	r := findRepo(root)
	if r.dir == "" {
		return gitState{}
	}
	return gitState{r, r.head(), lstat(filepath.Join(r.common, "logs", "refs", "stash")).size, lstat(r.reflogPath()).size}
}

func (r repo) reflogPath() string { return filepath.Join(r.dir, "logs", "HEAD") }

// movedSince reports whether files may have changed because git went elsewhere.
// A commit leaves the files alone.
func (g gitState) movedSince(before gitState) bool {
	if before.at.Commit == "" || g.dir == "" {
		return false
	}
	if g.stash != before.stash {
		return true
	} else if g.at.Commit == before.at.Commit {
		return false
	}
	reflog := readTrimmed(g.reflogPath())
	if int64(len(reflog)) <= before.reflog {
		return true
	}
	for line := range strings.Lines(reflog[before.reflog:]) {
		fields, message, _ := strings.Cut(line, "\t")
		if ids := strings.Fields(fields); len(ids) < 2 || ids[0] != ids[1] && !strings.HasPrefix(message, "commit") {
			return true
		}
	}
	return false
}
