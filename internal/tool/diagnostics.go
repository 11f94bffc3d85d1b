package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	maxDiagnostics          = 100
	maxDiagnosticsAfterEdit = 10
	maxDiagnosticText       = 300
)

type diagnosticsArgs struct {
	Path string `json:"path,omitzero" jsonschema:"A file or folder. The default is the whole workspace."`
}

func (diagnosticsArgs) title() string  { return "Diagnostics" }
func (a diagnosticsArgs) path() string { return a.Path }

func (s *Set) prepareDiagnostics(_ context.Context, c *Caller, args diagnosticsArgs) (*Action, error) {
	p, err := s.resolve(c, cmp.Or(args.Path, "."))
	if err != nil {
		return nil, err
	}
	return reading(p, func(ctx context.Context) (Result, error) {
		var paths []workspace.Path
		if !isFolder(p) {
			paths = append(paths, p)
		}
		found, err := s.ws.Diagnostics(ctx, c.Editor, paths)
		if errors.Is(err, workspace.ErrUnsupported) {
			return Result{Text: "No connected editor offers diagnostics. Run the project's compiler or linter instead."}, nil
		} else if err != nil {
			return Result{}, fmt.Errorf("%w; run the project's compiler or linter instead", err)
		}
		text := s.problems(c, found, p, protocol.DiagnosticSeverityHint, maxDiagnostics)
		return Result{Text: cmp.Or(text, "The editor shows no problems. It may check only the files that it has open.")}, nil
	}), nil
}

func (s *Set) problemsAfterEdit(ctx context.Context, c *Caller, p workspace.Path) string {
	text := s.problems(c, s.ws.Glance(ctx, c.Editor, p), p, protocol.DiagnosticSeverityWarning, maxDiagnosticsAfterEdit)
	if text == "" {
		return ""
	}
	return "\n\nThe editor shows these problems in the file, which may be older than your change:\n" + text
}

type problem struct {
	rpc.Diagnostic
	path string
}

// problems lists the diagnostics at or below a path, gravest first.
func (s *Set) problems(c *Caller, found []rpc.Diagnostic, within workspace.Path, mildest protocol.DiagnosticSeverity, limit int) string {
	var list []problem
	paths, unreadable := map[string]workspace.Path{}, policy.Unreadable(s.ws, c.Config)
	for _, d := range found {
		p, ok := paths[d.URI]
		if !ok {
			p, _ = s.ws.ResolveURI(d.URI)
			paths[d.URI] = p
		}
		_, below := relative(within, p)
		d.Severity = min(max(d.Severity, int(protocol.DiagnosticSeverityError)), int(protocol.DiagnosticSeverityHint))
		if d.Severity <= int(mildest) && (p == within || below && !unreadable(p)) {
			list = append(list, problem{d, p.Rel})
		}
	}
	slices.SortStableFunc(list, func(a, b problem) int {
		return cmp.Or(a.Severity-b.Severity, strings.Compare(a.path, b.path), a.Line-b.Line, a.Column-b.Column)
	})
	var lines []string
	for _, p := range list[:min(len(list), limit)] {
		lines = append(lines, p.String())
	}
	if len(list) > limit {
		lines = append(lines, fmt.Sprintf("[And %d more.]", len(list)-limit))
	}
	return strings.Join(lines, "\n")
}

func (p problem) String() string {
	place, message := fmt.Sprintf("%s:%d", showPath(p.path), p.Line), prefix(p.Message, maxDiagnosticText)
	if p.Column > 0 {
		place += fmt.Sprintf(":%d", p.Column)
	}
	if p.Source != "" {
		message += fmt.Sprintf(" (%.40s)", p.Source)
	}
	severity := [...]string{"error", "warning", "information", "hint"}[p.Severity-1]
	return fmt.Sprintf("%s: %s: %s", place, severity, strings.Join(strings.Fields(message), " "))
}
