package window

import (
	"cmp"
	_ "embed"
	"maps"
	"slices"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

//go:embed plan.md
var planMode string

func (w *Window) project(r *thread.Record) {
	maps.Copy(w.seen, r.Seen)
	replying := w.replying
	w.replying = false
	switch r.Kind {
	case rpc.KindUser:
		w.closeCalls()
		w.input(r)
	case rpc.KindAssistant, rpc.KindToolCall:
		w.reply(r, replying)
	case rpc.KindToolResult:
		w.result(r)
	case rpc.KindNote:
		w.note(r.Seq, r.Text)
	case rpc.KindSettings:
		w.tellMode(r)
	case rpc.KindRetry:
		w.tellMode(r)
		if n := len(w.items); w.stopped || n == 0 || w.items[n-1].Role == model.Assistant {
			w.note(r.Seq, "That turn was cut short, and the user has resumed it. Continue from where it stopped.")
		}
		w.stopped = false
	case rpc.KindTurnEnd:
		w.closeCalls()
		w.stopped = r.End.Status == rpc.StatusCancelled
		if w.stopped {
			w.note(r.Seq, "The user stopped that turn before it finished.")
		}
	case rpc.KindCompaction, rpc.KindWarning:
	}
}

// resume starts the context from a compaction entry.
func (w *Window) resume(r *thread.Record) {
	w.compaction, w.summary, w.prompt = *r.Compaction, r.Text, r.Prompt
	if r.Text != "" {
		w.note(0, "The start of this conversation was replaced by this summary, and search_history finds its details.\n\n"+r.Text)
	}
	if r.Prompt != "" {
		w.note(0, "The request that was being worked on at that point, in the user's words:\n\n"+r.Prompt)
	}
	w.tellMode(&thread.Record{Entry: rpc.Entry{Settings: r.Settings}})
}

func (w *Window) push(seq uint64, m *model.Message) {
	it := item{Message: m, seq: seq, mode: w.mode}
	if len(w.open) > 0 && m.Role != model.Result {
		w.deferred = append(w.deferred, it)
	} else {
		w.items = append(w.items, it)
	}
}

func (w *Window) last() *item { return &w.items[len(w.items)-1] }

// note tells the model something that the user did not write.
func (w *Window) note(seq uint64, text string) {
	w.push(seq, &model.Message{Role: model.User, Text: "<system-note>\n" + text + "\n</system-note>"})
}

// tellMode speaks only of plan mode: the others differ in what the user is asked, not in what the model should do.
func (w *Window) tellMode(r *thread.Record) {
	if r.Settings == nil || r.Settings.Mode == "" {
		return
	}
	if now := r.Settings.Mode; now == rpc.ModePlan && w.mode != rpc.ModePlan {
		w.note(r.Seq, planMode)
	} else if now != rpc.ModePlan && w.mode == rpc.ModePlan {
		w.note(r.Seq, "Plan mode has ended. You may now change files and run commands.")
	}
	w.mode = r.Settings.Mode
}

func dayOf(millis int64) string { return time.UnixMilli(millis).Format(time.DateOnly) }

func (w *Window) input(r *thread.Record) {
	first := len(w.items)
	if day := dayOf(r.Time); day > w.day {
		w.day = day
		w.note(r.Seq, "The date is now "+day+".")
	}
	w.tellMode(r)
	text := cmp.Or(r.Prompt, r.Text)
	if r.Source == rpc.SourceJob || r.Source == rpc.SourceTask {
		w.note(r.Seq, text)
	} else {
		w.push(r.Seq, w.withImages(&model.Message{Role: model.User, Text: text}, r.Attachments))
		w.last().entries = []*thread.Record{r}
	}
	if r.StartsTurn() {
		w.items[first].prompt, w.stopped = true, false
	}
}

func (w *Window) withImages(m *model.Message, parts []rpc.Part) *model.Message {
	for _, part := range parts {
		if part.Type != rpc.PartImage {
			continue
		}
		var data []byte
		sum, err := kv.ParseHash(part.Hash)
		if err == nil {
			data, err = w.blob(sum)
		}
		if err != nil {
			m.Text += "\n[An image here is no longer available.]"
		} else {
			m.Images = append(m.Images, model.Image{MimeType: part.MimeType, Data: data})
		}
	}
	return m
}

// reply joins a reply's entries, its words and then its calls, into one message.
func (w *Window) reply(r *thread.Record, replying bool) {
	if r.Call == nil || !replying {
		w.closeCalls()
		if len(w.items) == 0 {
			w.note(r.Seq, "The start of this conversation is not available.")
		}
		w.push(r.Seq, &model.Message{Role: model.Assistant, Text: r.Text, State: r.State})
	}
	w.replying = true
	m := w.last()
	m.entries = append(m.entries, r)
	if r.Call != nil {
		m.Calls = append(m.Calls, model.Call{ID: wireID(r), Name: r.Call.Name, Arguments: r.Call.Arguments})
		w.open, w.wireIDs[wireID(r)] = append(w.open, r), true
	}
}

func wireID(call *thread.Record) string { return cmp.Or(call.WireID, string(call.ID)) }

func (w *Window) openCall(id rpc.CallID) int {
	return slices.IndexFunc(w.open, func(call *thread.Record) bool { return call.ID == id })
}

func (w *Window) result(r *thread.Record) {
	i := w.openCall(r.Result.CallID)
	if i < 0 {
		return
	}
	m := &model.Message{Role: model.Result, CallID: wireID(w.open[i]), Text: r.Text, IsError: r.Result.Status != rpc.CallCompleted}
	m = w.withImages(m, r.Result.Images)
	if r.Seq < w.compaction.TrimBefore {
		m = trimmed(m)
	}
	w.push(r.Seq, m)
	w.open = slices.Delete(w.open, i, i+1)
	if len(w.open) > 0 {
		return
	}
	// They take the result's seq, so that seqs rise and no cut parts a call from its result.
	for _, it := range w.deferred {
		it.seq = r.Seq
		w.items = append(w.items, it)
	}
	w.deferred = nil
}

// closeCalls answers the calls whose results are damaged.
func (w *Window) closeCalls() {
	for len(w.open) > 0 {
		lost := thread.Outcome(w.open[0].ID, rpc.CallUnknown, "The result of this call is no longer available.")
		lost.Seq = w.last().seq
		w.result(lost)
	}
}
