package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"
)

// draft is an unsaved buffer at one moment.
type draft struct {
	buffer     *buffer
	version    int32
	text, base string
	disk       File
}

// expectation is the text that an edit must lead to.
type expectation struct {
	digest uint64
	met    chan string
}

// Unsaved returns the files that have unsaved text in any editor, sorted.
func (w *Workspace) Unsaved(ed *Editor) []Path {
	var paths []Path
	w.mu.Lock()
	for _, e := range w.editors {
		for _, b := range e.buffers {
			if b.unsaved() {
				paths = append(paths, b.path)
			}
		}
	}
	w.mu.Unlock()
	slices.SortFunc(paths, func(a, b Path) int { return strings.Compare(a.Rel, b.Rel) })
	return slices.DeleteFunc(slices.Compact(paths), func(p Path) bool {
		file, _, _ := w.read(ed, p)
		return !file.Unsaved
	})
}

func (w *Workspace) mayBeUnsaved(p Path) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.editors, func(e *Editor) bool {
		return slices.ContainsFunc(e.holding(p), (*buffer).unsaved)
	})
}

// drafts returns a file's unsaved copies, ed's first.
func (w *Workspace) drafts(ed *Editor, p Path, disk File) []draft {
	w.mu.Lock()
	defer w.mu.Unlock()
	var drafts []draft
	for _, e := range w.ordered(ed) {
		for _, b := range e.holding(p) {
			if !b.unsaved() {
				continue
			}
			d := draft{b, b.version, b.text, b.base, disk}
			if d.file(d.text).Same(disk) {
				b.saved() // Without a word from the editor.
			} else {
				drafts = append(drafts, d)
			}
		}
	}
	return drafts
}

// file returns what saving the buffer would write if it held text.
func (d draft) file(text string) File {
	if onDisk, _ := Decode(d.disk.Data); LineEnd(d.base) == "\n" && LineEnd(onDisk) == "\r\n" {
		text = WithLineEnd(text, "\r\n") // This editor converts line ends as it loads and saves.
	}
	file := File{Exists: true, Data: Encode(text, d.disk.Data), Mode: d.disk.Mode, Unsaved: true}
	if !d.disk.Exists {
		file.Mode = 0o644
	}
	return file
}

func (w *Workspace) writeDrafts(ctx context.Context, p Path, drafts []draft, data []byte) (File, error) {
	first := drafts[0]
	if slices.ContainsFunc(drafts[1:], func(d draft) bool { return digest(d.text) != digest(first.text) }) {
		return File{}, fmt.Errorf("%s has different unsaved text in two editors; save or close it in one of them first", p.Rel)
	}
	text, ok := unicodeText(data)
	if _, known := unicodeText(first.disk.Data); !ok || !known {
		return File{}, fmt.Errorf("%s has unsaved text and is not Unicode text, so an edit could damage it; save it first", p.Rel)
	}
	shown, err := first.edit(ctx, text)
	if err != nil {
		return File{}, err
	}
	// The edit has happened, so a cancelled turn must still learn how it ended.
	ctx = context.WithoutCancel(ctx)
	for _, d := range drafts[1:] {
		_, _ = d.edit(ctx, text) // A copy that falls behind makes the next write refuse.
	}
	return first.save(ctx, first.file(shown)), nil
}

// edit asks the editor to change the buffer to text, and returns what it then
// shows. Only didChange is believed: Neovim answers "applied" to edits that it skips.
func (d draft) edit(ctx context.Context, text string) (string, error) {
	b, e := d.buffer, d.buffer.editor
	if strings.HasPrefix(d.text, bom) {
		text = bom + text
	}
	if text = WithLineEnd(text, LineEnd(d.text)); text == d.text {
		return text, nil
	}
	expected := &expectation{digest(text), make(chan string, 1)}
	if !d.expect(expected) {
		return "", changed(b.path)
	}
	defer d.expect(nil)

	// An edit that has been sent cannot be taken back, so a cancel does not end the wait for it.
	ctx = context.WithoutCancel(ctx)
	err := d.send(ctx, text)
	if err == nil && len(expected.met) == 0 {
		e.refresh(ctx, []string{string(b.uri)})
	}
	if err == nil || len(expected.met) > 0 {
		select {
		case shown := <-expected.met:
			return shown, nil
		case <-time.After(confirmTimeout):
		}
	}
	return "", d.failure(err)
}

// expect reports whether the buffer is as it was when the draft was taken.
func (d draft) expect(x *expectation) bool {
	w := d.buffer.editor.w
	w.mu.Lock()
	defer w.mu.Unlock()
	current := d.buffer.version == d.version && d.buffer.text == d.text
	if d.buffer.expected = nil; current {
		d.buffer.expected = x
	}
	return current
}

func (d draft) send(ctx context.Context, text string) error {
	ctx, cancel := context.WithTimeout(ctx, editTimeout)
	defer cancel()
	e := d.buffer.editor
	change := &protocol.TextDocumentEdit{}
	change.TextDocument.URI, change.TextDocument.Version = d.buffer.uri, &d.version
	for _, edit := range e.mapper.edits(d.text, text) {
		change.Edits = append(change.Edits, &edit)
	}
	result, err := e.remote.ApplyEdit(ctx, &protocol.ApplyWorkspaceEditParams{
		Label: new("agent-lsp"),
		Edit:  protocol.WorkspaceEdit{DocumentChanges: []protocol.DocumentChange{change}},
	})
	switch {
	case err != nil:
		return err
	case result != nil && result.Applied:
		return nil
	case result != nil && result.FailureReason != nil:
		return fmt.Errorf("%.200s", *result.FailureReason)
	}
	return errors.New("it gave no reason")
}

func (d draft) failure(err error) error {
	p := d.buffer.path
	switch {
	case errors.Is(err, ErrUnsupported):
		return fmt.Errorf("%s has unsaved text in an editor that does not take edits; save it first", p.Rel)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s has unsaved text and its editor did not answer; read it again to see whether the edit arrived", p.Rel)
	case !d.expect(nil):
		return changed(p)
	case err != nil:
		return fmt.Errorf("%s has unsaved text and its editor refused the edit (%w); read it again, or save it first", p.Rel, err)
	}
	return fmt.Errorf("%s has unsaved text and its editor did not make the edit; read it again, or save it first", p.Rel)
}

// save asks the editor to save, and returns the file that results: edited, if it does not.
func (d draft) save(ctx context.Context, edited File) File {
	b, w := d.buffer, d.buffer.editor.w
	w.mu.Lock()
	b.saving = true
	w.mu.Unlock()
	_ = b.editor.ask(ctx, saveRequest, func(ctx context.Context) error { return b.editor.remote.Save(ctx, string(b.uri)) })
	disk, err := ReadDisk(b.path)
	saved := err == nil && disk.Exists && (bytes.Equal(disk.Data, edited.Data) || !disk.Same(d.disk))

	w.mu.Lock()
	defer w.mu.Unlock()
	b.saving = false
	if !saved {
		return edited
	}
	// The editor may not have reported the save yet, nor what its formatter did.
	w.recent.add(b.path, edited.Data)
	w.recent.add(b.path, disk.Data)
	b.settle(false, false)
	return disk
}
