// Package export takes threads out of the store and back: as Markdown to read,
// or as an archive for another machine.
package export

import (
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/redact"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const withheld = "[Left out of the export: it concerns a private file.]"

// Scrubber removes from entries what must not leave the store. Give it a thread's entries in order.
type Scrubber struct {
	// Private reports whether a path is ignored by git or holds secrets.
	Private func(path string) bool
	// Env holds variables whose values are redacted if they look secret.
	Env []string
	// Redactions counts what was removed.
	Redactions int

	privateCalls map[rpc.CallID]bool
	exposed      bool // The thread has held private content, which the recalling tools can bring back.
	privateJob   bool // It has started a background command that names a private file.
}

// recalling are the tools that repeat what earlier calls returned.
var recalling = []string{"search_history", "read_artifact", "job_output", "job_stop"}

// Text redacts the secrets in each text.
func (s *Scrubber) Text(texts ...*string) {
	for _, text := range texts {
		var n int
		*text, n = redact.Text(*text, s.Env)
		s.Redactions += n
	}
}

// Entry scrubs an entry in place. A provider's state is opaque, so it is dropped.
func (s *Scrubber) Entry(r *thread.Record) {
	r.State, r.Seen, r.Hash = nil, nil, ""
	switch {
	case r.Call != nil:
		s.call(r)
	case r.Result != nil:
		s.result(r)
	case r.Source == rpc.SourceJob && s.privateJob:
		r.Text = withheld
		s.Redactions++
	case r.Compaction != nil:
		r.Prompt = "" // It repeats a message with its attachments.
	case r.End != nil && r.End.Failure != nil:
		s.Text(&r.End.Failure.Message)
	}
	private := func(part rpc.Part) bool { return part.Path != "" && s.Private(part.Path) }
	if slices.ContainsFunc(r.Attachments, private) {
		r.Prompt, r.Attachments = r.Text+"\n\n"+withheld, slices.DeleteFunc(r.Attachments, private)
		s.exposed = true
		s.Redactions++
	}
	s.Text(&r.Text, &r.Prompt, &r.Reasoning)
}

// call notes whether a call concerns a private file: as its path or, for a command, as any of its words.
func (s *Scrubber) call(r *thread.Record) {
	private := r.Call.Path != "" && s.Private(r.Call.Path)
	if private && r.Call.Kind == rpc.ToolEdit {
		r.Call.Arguments = "{}"
	}
	if r.Call.Kind == rpc.ToolExecute {
		words := strings.FieldsFunc(strings.ReplaceAll(r.Call.Arguments, `\n`, " "), func(c rune) bool { return strings.ContainsRune(" \\\"'`{}()<>|&;,=:", c) })
		private = slices.ContainsFunc(words, s.Private)
		if private && strings.ContainsAny(r.Call.Arguments, "<>") {
			// It may carry the file's content: a redirect or a here-document.
			r.Call.Arguments, r.Call.Title = "{}", withheld
		}
	}
	if s.privateCalls == nil {
		s.privateCalls = map[rpc.CallID]bool{}
	}
	s.exposed = s.exposed || private
	s.privateCalls[r.ID] = private || s.exposed && slices.Contains(recalling, r.Call.Name)
	s.Text(&r.Call.Arguments, &r.Call.Title)
}

func (s *Scrubber) result(r *thread.Record) {
	if s.privateCalls[r.Result.CallID] {
		s.privateJob = s.privateJob || r.Result.JobID != ""
		r.Text, r.Result.Diff, r.Result.ArtifactID, r.Result.Images = withheld, "", "", nil
		s.Redactions++
	}
	for i := range r.Result.Changes {
		r.Result.Changes[i].URI = "" // It names this machine's folders.
	}
	s.Text(&r.Result.Diff)
}
