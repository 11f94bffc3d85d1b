package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Remote is what can be asked of a client. A method returns ErrUnsupported at
// once if the client lacks the capability, and returns when its context ends.
// Notifications that the client sent before an answer are handled before it.
type Remote interface {
	ApplyEdit(ctx context.Context, params *protocol.ApplyWorkspaceEditParams) (*protocol.ApplyWorkspaceEditResult, error)
	Save(ctx context.Context, uri string) error
	Refresh(ctx context.Context, uris []string) error
	Diagnostics(ctx context.Context, uris []string) ([]rpc.Diagnostic, error)
}

// request is a kind of request that a turn can do without.
type request int

const (
	refreshRequest request = iota
	saveRequest
	diagnosticsRequest
	glanceRequest
	requestKinds
)

const (
	editTimeout    = 5 * time.Second
	confirmTimeout = 2 * time.Second // From the answer to an edit until its didChange.
	silentPeriod   = 30 * time.Second
)

var timeouts = [requestKinds]time.Duration{
	refreshRequest:     2 * time.Second,
	saveRequest:        10 * time.Second, // Formatters run first.
	diagnosticsRequest: 5 * time.Second,
	glanceRequest:      time.Second,
}

var errSilent = errors.New("the editor did not answer in time")

// ask bounds a request. A client that lets one time out is not asked the same for
// a while, so that it delays a turn once, not at every step.
func (e *Editor) ask(ctx context.Context, kind request, send func(context.Context) error) error {
	e.w.mu.Lock()
	silent := time.Since(e.silent[kind]) < silentPeriod
	e.w.mu.Unlock()
	if silent {
		return errSilent
	}
	bounded, cancel := context.WithTimeout(ctx, timeouts[kind])
	defer cancel()
	err := send(bounded)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		e.w.mu.Lock()
		defer e.w.mu.Unlock()
		e.silent[kind] = time.Now()
		return errSilent
	}
	return err
}

// refresh has the client send the typing that it has held back. If it does not,
// the version on an edit still protects that typing.
func (e *Editor) refresh(ctx context.Context, uris []string) {
	_ = e.ask(ctx, refreshRequest, func(ctx context.Context) error { return e.remote.Refresh(ctx, uris) })
}

// refresh brings a file up to date in ed, which may open it only when asked, and wherever it is open.
func (w *Workspace) refresh(ctx context.Context, ed *Editor, p Path) {
	for _, e := range w.attached(ed) {
		if uris, open := e.uris([]Path{p}); open || e == ed {
			e.refresh(ctx, uris)
		}
	}
}

// Refresh brings all of ed's documents up to date.
func (w *Workspace) Refresh(ctx context.Context, ed *Editor) {
	if slices.Contains(w.attached(ed), ed) {
		ed.refresh(ctx, nil)
	}
}

func (w *Workspace) attached(ed *Editor) []*Editor {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ordered(ed)
}

// uris names files as the editor knows them, which may be through a link, and
// reports whether it has any of them open.
func (e *Editor) uris(paths []Path) (uris []string, open bool) {
	e.w.mu.Lock()
	defer e.w.mu.Unlock()
	for _, p := range paths {
		buffers := e.holding(p)
		for _, b := range buffers {
			uris, open = append(uris, string(b.uri)), true
		}
		if len(buffers) == 0 {
			uris = append(uris, p.URI())
		}
	}
	return uris, open
}

// Diagnostics returns the problems that the first editor to offer them shows for
// paths, or with none for all files. It is ErrUnsupported if no editor does.
func (w *Workspace) Diagnostics(ctx context.Context, ed *Editor, paths []Path) ([]rpc.Diagnostic, error) {
	return w.diagnostics(ctx, ed, diagnosticsRequest, paths)
}

// Glance is Diagnostics for a file that has just been edited. Nobody asked for
// them, so it waits less, and has none to give if anything goes wrong.
func (w *Workspace) Glance(ctx context.Context, ed *Editor, p Path) []rpc.Diagnostic {
	found, _ := w.diagnostics(ctx, ed, glanceRequest, []Path{p})
	return found
}

func (w *Workspace) diagnostics(ctx context.Context, ed *Editor, kind request, paths []Path) ([]rpc.Diagnostic, error) {
	for _, e := range w.attached(ed) {
		uris, _ := e.uris(paths)
		var found []rpc.Diagnostic
		err := e.ask(ctx, kind, func(ctx context.Context) (err error) {
			found, err = e.remote.Diagnostics(ctx, uris)
			return err
		})
		if !errors.Is(err, ErrUnsupported) {
			return found, err
		}
	}
	return nil, ErrUnsupported
}

// ResolveURI is Resolve for a file URI.
func (w *Workspace) ResolveURI(text string) (Path, error) {
	u, err := uri.Parse(text)
	if err != nil || !u.IsFile() {
		return Path{}, fmt.Errorf("%.200q is not a file URI", text)
	}
	return w.Resolve(u.FsPath())
}
