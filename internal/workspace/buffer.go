package workspace

import (
	"hash/maphash"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/uri"
)

// buffer is a document that an editor has open.
//
// LSP does not say whether a document is unsaved, and reports a reload as it
// reports typing. So a buffer keeps its base, the text last loaded or saved, and
// is unsaved while it differs from that. Text counts as loaded if the disk has
// held it since the last base. Today's disk alone would not do: a reload can
// arrive after the next write, and would then pass for the user's work.
//
// Editors drop a byte order mark, even out line ends and add a final one, so text
// is compared with the disk by its digest, which ignores those. A file in a legacy
// encoding cannot be compared without guessing the charset: its buffer counts as
// loaded when it opens, and when it changes just after the disk has.
type buffer struct {
	editor  *Editor
	uri     uri.URI
	path    Path // Zero if the document is not a file.
	version int32
	text    string

	base    string
	hasBase bool
	since   uint64      // The position in the history at which base was set.
	stamp   fs.FileInfo // The file when it was last looked at.

	saving   bool         // Write has asked for the next save.
	expected *expectation // Write waits for this text.
}

func (b *buffer) unsaved() bool { return b.path.Abs != "" && (!b.hasBase || b.text != b.base) }

func (b *buffer) opened(outdated bool) {
	if b.path.Abs != "" {
		b.settle(b.look(), true)
	}
	if outdated && !b.hasBase {
		b.base, b.hasBase = b.text, true
	}
}

// outdated reports whether text is an earlier content of a file, as an editor
// sends that has not reloaded it since before it connected.
func (w *Workspace) outdated(p Path, text string) bool {
	w.mu.Lock()
	past := w.past
	w.mu.Unlock()
	if past == nil || p.Abs == "" {
		return false
	}
	sum := digest(text)
	match := func(data []byte) bool {
		held, ok := unicodeText(data)
		return ok && digest(held) == sum
	}
	disk, err := ReadDisk(p)
	return err == nil && !match(disk.Data) && past(p, match)
}

func (b *buffer) changed(version int32, text string) {
	wasClean := !b.unsaved()
	b.version, b.text = version, text
	if b.expected != nil && b.expected.digest == digest(text) {
		b.expected.met <- text
		b.expected = nil
	}
	if b.unsaved() {
		b.settle(b.moved() && b.look(), wasClean)
	}
}

func (b *buffer) saved() {
	b.moved()
	b.base, b.hasBase, b.since = b.text, true, b.editor.w.recent.position
}

// moved reports whether the file has changed since the last call.
func (b *buffer) moved() bool {
	before := b.stamp
	b.stamp, _ = os.Lstat(b.path.Abs)
	if before == nil || b.stamp == nil {
		return before != b.stamp
	}
	return !os.SameFile(before, b.stamp) || before.Size() != b.stamp.Size() || !before.ModTime().Equal(b.stamp.ModTime())
}

// look adds the disk's text to the history, or reports that it cannot be compared.
func (b *buffer) look() (opaque bool) {
	b.moved()
	disk, err := ReadDisk(b.path)
	return err != nil || !b.editor.w.recent.add(b.path, disk.Data)
}

// settle makes the text the base if it was loaded rather than typed.
func (b *buffer) settle(opaque, wasClean bool) {
	recent := &b.editor.w.recent
	if opaque && wasClean {
		b.base, b.hasBase, b.since = b.text, true, recent.position
	} else if position, ok := recent.find(b.path, b.text, b.since); ok {
		b.base, b.hasBase, b.since = b.text, true, position
	}
}

// history is the latest texts that files are known to have held on disk.
type history struct {
	states   []state
	position uint64
}

type state struct {
	abs              string
	digest, position uint64
}

const historySize = 512

// add reports whether data is text that an editor would show as we read it.
func (h *history) add(p Path, data []byte) bool {
	text, ok := unicodeText(data)
	if ok {
		h.position++
		h.states = append(h.states[max(0, len(h.states)-historySize+1):], state{p.Abs, digest(text), h.position})
	}
	return ok
}

// find returns the last position after since at which a file held text.
func (h *history) find(p Path, text string, since uint64) (uint64, bool) {
	sum := sync.OnceValue(func() uint64 { return digest(text) })
	for _, s := range slices.Backward(h.states) {
		if s.position > since && s.abs == p.Abs && s.digest == sum() {
			return s.position, true
		}
	}
	return 0, false
}

// remember notes what a file holds on disk and is about to, for editors that will load it late.
func (w *Workspace) remember(p Path, contents ...[]byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, data := range contents {
		if len(w.editors) > 0 {
			w.recent.add(p, data)
		}
	}
}

var digestSeed = sync.OnceValue(maphash.MakeSeed)

func digest(text string) uint64 {
	if text = strings.TrimPrefix(text, bom); strings.Contains(text, "\r") {
		text = strings.ReplaceAll(WithLineEnd(text, "\n"), "\r", "\n")
	}
	return maphash.String(digestSeed(), strings.TrimSuffix(text, "\n"))
}
