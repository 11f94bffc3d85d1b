package sandbox

import (
	"context"
	"fmt"
	"io/fs"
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
}

func newScan(ws *workspace.Workspace, cfg *config.Config) *scan {
	return &scan{ws: ws, noRead: policy.Denied(cfg, config.RuleRead), noEdit: policy.Denied(cfg, config.RuleEdit)}
}

func (s *scan) folder(ctx context.Context, dir string, ignore *workspace.Ignore) error {
	abs := s.ws.At(dir).Abs
	entries, err := os.ReadDir(abs)
	if err != nil { // What it holds may still be opened by name.
		s.hidden, s.passed = append(s.hidden, abs), append(s.passed, abs)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if s.seen += len(entries); s.seen > workspace.MaxWalk {
		return fmt.Errorf("the workspace holds over %d files, too many to search for secrets; open a smaller folder", workspace.MaxWalk)
	} else if dir != "" {
		ignore = ignore.EnterListed(dir, has(".gitignore"), has(".git"))
	}
	for _, entry := range entries {
		p := workspace.Path{Abs: abs + "/" + entry.Name(), Rel: strings.TrimPrefix(dir+"/", "/") + entry.Name(), Inside: true}
		repo := strings.EqualFold(entry.Name(), ".git") // The file system may ignore letter case.
		if repo {
			own, common := policy.GitDirs(abs)
			s.repos, s.readOnly = append(s.repos, p.Abs), append(s.readOnly, p.Abs, own, common)
		} else if s.noEdit(p) {
			s.readOnly = append(s.readOnly, p.Abs)
		}
		switch {
		case s.noRead(p) || !entry.IsDir() && redact.SecretFile(p.Rel) && !isFolder(p.Abs):
			s.hidden = append(s.hidden, p.Abs)
		case !entry.IsDir() || repo:
		case checkpoint.Rebuildable(s.ws, p.Rel, ignore.Match(p.Rel, true), ignore):
			s.passed = append(s.passed, p.Abs)
		default:
			if err := s.folder(ctx, p.Rel, ignore); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
