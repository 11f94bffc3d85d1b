package workspace

import (
	"bytes"
	"path"
	"path/filepath"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// Ignore is git's ignore rules as they stand in one folder. It is immutable.
// They hold with or without a repository, and take no account of what git tracks.
type Ignore struct {
	w       *Workspace
	top     string // The absolute folder that paths are relative to, with a final separator.
	dir     string // The folder, with a final slash; "" at the top.
	ignored bool   // The folder itself is ignored, and so all that is in it.
	rules   *rules
}

// rules are one ignore file, in front of those that it overrides.
type rules struct {
	// The library also tests a path's parents, against this file alone and for
	// every entry. Ignore has already settled them, so each matcher ends with a
	// rule that lets all folders through, and is asked about entries as files.
	// For folders there is a copy whose patterns have lost their final slash.
	files, folders *gitignore.Matcher
	text           []byte
	// A path loses skip bytes and gains lead to become relative to the file's folder.
	skip int
	lead string
	next *rules
}

// Ignore returns the rules of the root folder, as they are on disk now.
func (w *Workspace) Ignore() *Ignore { return w.ignoreAt(w.root) }

// ignoreAt returns the rules for paths that are relative to dir. They include
// those of the folders above it, unless those ignore dir as a whole.
func (w *Workspace) ignoreAt(dir string) *Ignore {
	top, isRepo := w.ignoreTop(dir)
	rel, _ := filepath.Rel(top, dir)
	outer := (&Ignore{w: w, top: withSeparator(top)}).load("", true, isRepo).Enter(filepath.ToSlash(rel))
	inner := &Ignore{w: w, top: withSeparator(dir), rules: outer.rules.from(outer.dir)}
	if outer.ignored {
		return inner.load("", true, false)
	}
	return inner
}

// ignoreTop returns the outermost folder whose rules reach dir: its repository,
// else the workspace that it is in, else dir itself.
func (w *Workspace) ignoreTop(dir string) (top string, isRepo bool) {
	for top = dir; !Exists(filepath.Join(top, ".git")); top = filepath.Dir(top) {
		if top != filepath.Dir(top) {
			continue
		}
		if w.path(dir).Inside {
			return w.root, false
		}
		return dir, false
	}
	return top, true
}

// from returns the rules for paths that are relative to dir.
func (r *rules) from(dir string) *rules {
	if r == nil {
		return nil
	}
	return &rules{files: r.files, folders: r.folders, text: r.text, lead: dir[r.skip:], next: r.next.from(dir)}
}

// Same reports whether two readings of one folder's rules are equal. Nil equals none.
func (i *Ignore) Same(other *Ignore) bool {
	if other == nil {
		return false
	}
	a, b := i.rules, other.rules
	for a != nil && b != nil && a.lead == b.lead && bytes.Equal(a.text, b.text) {
		a, b = a.next, b.next
	}
	return a == nil && b == nil
}

// Enter returns the rules of a folder at any depth below i's. A nested repository
// starts afresh, unless it is ignored.
func (i *Ignore) Enter(relDir string) *Ignore {
	if relDir == "." || relDir == "" || relDir+"/" == i.dir {
		return i
	}
	return i.EnterListed(relDir, true, Exists(i.top+relDir+"/.git"))
}

// EnterListed is Enter for a caller that has listed the folder, and so knows
// whether it holds a .gitignore and a .git.
func (i *Ignore) EnterListed(relDir string, hasIgnoreFile, hasGit bool) *Ignore {
	i = i.parentOf(relDir)
	if i.Match(relDir, true) {
		return &Ignore{w: i.w, top: i.top, dir: relDir + "/", ignored: true}
	}
	return i.load(relDir+"/", hasIgnoreFile, hasGit)
}

// Match reports whether a path below i's folder is ignored. Only a direct child is
// answered without reading the disk.
func (i *Ignore) Match(rel string, isDir bool) bool {
	if i = i.parentOf(rel); i.ignored {
		return true
	}
	for r := i.rules; r != nil; r = r.next {
		matcher := r.files
		if isDir {
			matcher = r.folders
		}
		if result := matcher.MatchDetail(r.lead + rel[r.skip:]); result.Matched {
			return result.Ignored
		}
	}
	return false
}

func (i *Ignore) parentOf(rel string) *Ignore {
	if i.ignored || strings.LastIndexByte(rel, '/') < len(i.dir) {
		return i
	}
	return i.Enter(path.Dir(rel))
}

func (i *Ignore) load(dir string, hasIgnoreFile, hasGit bool) *Ignore {
	next := &Ignore{w: i.w, top: i.top, dir: dir, rules: i.rules}
	if hasGit {
		next.rules = nil
		next.add(i.w.globalExcludes())
		_, common := GitDirs(i.top + dir)
		next.add(filepath.Join(common, "info", "exclude"))
	}
	if hasIgnoreFile {
		next.add(i.top + dir + ".gitignore")
	}
	return next
}

func (i *Ignore) add(file string) {
	data := readSmall(file)
	if len(data) == 0 {
		return
	}
	var folders []byte
	for line := range bytes.Lines(data) {
		if pattern, ok := bytes.CutSuffix(bytes.TrimRight(line, " \r\n"), []byte("/")); ok {
			folders = append(append(folders, pattern...), '\n')
		} else {
			folders = append(folders, line...)
		}
	}
	i.rules = &rules{files: compile(data), folders: compile(folders), text: data, skip: len(i.dir), next: i.rules}
}

func compile(patterns []byte) *gitignore.Matcher {
	matcher := gitignore.New("")
	matcher.AddPatterns(patterns, "")
	matcher.AddPatterns([]byte("!*/"), "")
	return matcher
}
