package agent

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/agent-lsp/agent-lsp/internal/agent/export"
	"github.com/agent-lsp/agent-lsp/internal/redact"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// ThreadExport answers thread/export.
func (a *Agent) ThreadExport(ctx context.Context, c Client, p rpc.ExportParams) (result rpc.ExportResult, err error) {
	archive := p.Format == rpc.ExportArchive
	if (archive || p.Path != "") && !filepath.IsAbs(p.Path) {
		return result, invalid("path is %.200q; give the absolute path of the file to write", p.Path)
	}
	scrub := &export.Scrubber{Private: a.private, Env: c.Env}
	var data []byte
	if archive {
		data, result.Entries, err = a.pack(p.ThreadID, scrub)
	} else {
		data, result.Entries, err = a.transcript(p.ThreadID, scrub)
	}
	result.Redactions = scrub.Redactions
	switch {
	case err != nil:
	case p.Path != "":
		err = a.writeExport(ctx, p.Path, data)
	case len(data) > maxContent:
		err = rpc.Errorf(rpc.CodeTooLarge, "the transcript is over %d MiB; give a path to write it to", maxContent>>20)
	default:
		result.Text = string(data)
	}
	return result, err
}

// private reports whether a path holds secrets or git ignores it.
func (a *Agent) private(path string) bool {
	p, err := a.ws.Resolve(path)
	return redact.SecretFile(path) || err == nil && (redact.SecretFile(p.Abs) || p.Inside && a.ws.Ignore().Match(p.Rel, false))
}

func (a *Agent) transcript(id rpc.ThreadID, scrub *export.Scrubber) (text []byte, count int, err error) {
	s, err := a.journal.Get(id)
	if err != nil {
		return nil, 0, err
	}
	var entries []*thread.Record
	_, err = a.journal.Walk(s.Path, thread.Forward, func(r *thread.Record) bool {
		scrub.Entry(r)
		entries = append(entries, r)
		return true
	})
	scrub.Text(&s.Title)
	return []byte(export.Markdown(s.Title, entries)), len(entries), err
}

func (a *Agent) pack(id rpc.ThreadID, scrub *export.Scrubber) (archive []byte, count int, err error) {
	if root := thread.RootOf(id); root != id {
		return nil, 0, invalid("thread %s is a sub-agent; export its root, %s", id, root)
	}
	tree, err := a.journal.Snapshots(id)
	if err != nil {
		return nil, 0, err
	}
	for _, t := range tree {
		count += len(t.Records)
	}
	archive, err = export.Pack(tree, scrub, a.content)
	return archive, count, err
}

// writeExport leaves the whole file, or what was there before.
func (a *Agent) writeExport(ctx context.Context, path string, data []byte) error {
	p, err := a.ws.Resolve(path)
	if err == nil {
		old, readErr := a.ws.Read(ctx, nil, p)
		if err = readErr; err == nil {
			_, err = a.ws.Write(ctx, nil, p, old, data)
		}
	}
	if err != nil {
		return invalid("write the export: %w; choose another path", err)
	}
	return nil
}

// ThreadImport answers thread/import.
func (a *Agent) ThreadImport(_ context.Context, c Client, p rpc.ImportParams) (result rpc.ImportResult, err error) {
	cfg, err := a.config(c)
	if err != nil {
		return result, err
	}
	tree, err := readArchive(p.Path)
	if err != nil {
		return result, err
	}
	if result.Class, err = a.journal.Import(tree, rpc.Mode(cfg.Mode), p.Force); err != nil {
		return result, err
	}
	imported, err := wire(a.journal.Get(tree[0].ID))
	result.Thread = imported.Thread
	return result, err
}

func readArchive(path string) ([]*thread.Snapshot, error) {
	info, err := os.Stat(path)
	if err == nil && (!filepath.IsAbs(path) || !info.Mode().IsRegular()) {
		err = errors.New(path + " is not the absolute path of a file")
	}
	var f *os.File
	if err == nil {
		f, err = os.Open(path)
	}
	if err != nil {
		return nil, invalid("read the archive: %w; give a file that export wrote", err)
	}
	tree, err := export.Unpack(f, info.Size())
	return tree, cmp.Or(err, f.Close())
}
