package sandbox

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/checkpoint"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/redact"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// scan finds every .git, secret file and denied path. It leaves out
// rebuildable folders, which are large and whose .pem files are public certificates.
type scan struct {
	ws               *workspace.Workspace
	noRead, noEdit   func(workspace.Path) bool
	readOnly, hidden []string
	repos            []string // Each .git
	passed           []string // The folders that it did not look into
	seen             int
	last, now        *listings
}

// listings let a scan skip reading the folders that are as the last one found
// them. A folder's change time moves with its entries, and no command can set it.
type listings struct {
	rules    string // What was denied when they were made
	byFolder map[string]listing
}

// listing is the entries of a folder that matter: all but its ordinary files.
type listing struct {
	stamp   checkpoint.Stamp
	size    int
	entries []entry
}

type entry struct {
	name                          string
	isDir, noRead, noEdit, secret bool
}

// scan returns what it has found even with an error.
func (s *Sandbox) scan(ctx context.Context, cfg *config.Config) (*scan, error) {
	found := &scan{
		ws: s.Workspace, noRead: policy.Denied(cfg, config.RuleRead), noEdit: policy.Denied(cfg, config.RuleEdit), last: s.listed.Load(),
		now: &listings{fmt.Sprintf("%q %q", cfg.Permissions.Deny, cfg.Env.Home()), map[string]listing{}},
	}
	if found.last == nil || found.last.rules != found.now.rules {
		found.last = &listings{}
	}
	defer s.listed.Store(found.now)
	return found, found.folder(ctx, s.Workspace.At("."), s.Workspace.Ignore())
}

func (s *scan) folder(ctx context.Context, dir workspace.Path, ignore *workspace.Ignore) error {
	l := s.list(dir)
	has := func(name string) bool {
		return slices.ContainsFunc(l.entries, func(e entry) bool { return e.name == name })
	}
	if s.seen += l.size; s.seen > workspace.MaxWalk {
		return fmt.Errorf("the workspace holds over %d files, too many to search for secrets; open a smaller folder", workspace.MaxWalk)
	} else if dir.Rel != "." {
		ignore = ignore.EnterListed(dir.Rel, has(".gitignore"), has(".git"))
	}
	for _, e := range l.entries {
		p := child(dir, e.name)
		if isRepo(e.name) {
			own, common := workspace.GitDirs(dir.Abs)
			s.repos, s.readOnly = append(s.repos, p.Abs), append(s.readOnly, p.Abs, own, common)
		} else if e.noEdit {
			s.readOnly = append(s.readOnly, p.Abs)
		}
		switch {
		case e.noRead || e.secret && !isFolder(p.Abs):
			s.hidden = append(s.hidden, p.Abs)
		case !e.isDir || isRepo(e.name):
		case checkpoint.Rebuildable(s.ws, p.Rel, ignore.Match(p.Rel, true), ignore):
			s.passed = append(s.passed, p.Abs)
		default:
			if err := s.folder(ctx, p, ignore); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (s *scan) list(dir workspace.Path) listing {
	stamp := checkpoint.StampOf(dir.Abs)
	if l, ok := s.last.byFolder[dir.Rel]; ok && l.stamp == stamp {
		s.now.byFolder[dir.Rel] = l
		return l
	}
	holds := stamp.Holds(dir.Abs) // Asked first, so that it covers a change during the listing.
	all, err := os.ReadDir(dir.Abs)
	l := listing{stamp: stamp, size: len(all)}
	for _, item := range all {
		p := child(dir, item.Name())
		e := entry{item.Name(), item.IsDir(), s.noRead(p), s.noEdit(p), !item.IsDir() && redact.SecretFile(p.Rel)}
		if e != (entry{name: e.name}) || e.name == ".gitignore" || isRepo(e.name) {
			l.entries = append(l.entries, e)
		}
	}
	if err != nil { // What it holds may still be opened by name.
		s.hidden, s.passed = append(s.hidden, dir.Abs), append(s.passed, dir.Abs)
	} else if holds {
		s.now.byFolder[dir.Rel] = l
	}
	return l
}

func child(dir workspace.Path, name string) workspace.Path {
	return workspace.Path{Abs: dir.Abs + "/" + name, Rel: strings.TrimPrefix(dir.Rel+"/"+name, "./"), Inside: true}
}

// isRepo ignores letter case, as the file system may.
func isRepo(name string) bool { return strings.EqualFold(name, ".git") }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
