package window

import (
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/internal/tool"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Cut is a plan to reduce the context: fold its start into a summary, trim old tool output, or both.
type Cut struct {
	rpc.Compaction
	folded  []item
	summary string   // The summary so far.
	mode    rpc.Mode // As told at the cut.
	// prompt is the running turn's request, if the cut folds it.
	prompt string
	// summaryTokens bounds the new summary, and window the requests that write it.
	summaryTokens, window int
}

// Due reports whether the context should be reduced before the next request.
func (w *Window) Due(b Budget) bool {
	size := w.Tokens(b)
	// When the last compaction did not get below the threshold, another is worth trying only after real growth.
	futile := w.floor > b.threshold() && size < w.floor+b.Window/10
	return size > b.threshold() && !futile || w.tooMany(b)
}

func (w *Window) tooMany(b Budget) bool {
	return b.MaxMessages > 0 && len(w.items)-w.firstEntry() > b.MaxMessages
}

// firstEntry returns the index of the first item after the summary.
func (w *Window) firstEntry() int {
	if i := slices.IndexFunc(w.items, func(it item) bool { return it.seq > 0 }); i >= 0 {
		return i
	}
	return len(w.items)
}

// Plan chooses a cut, and reports whether there is one that gains enough. Old
// tool output goes first; only if that is not enough are the oldest turns folded.
func (w *Window) Plan(b Budget, trigger rpc.CompactionTrigger) (Cut, bool) {
	w.closeCalls()
	scale, room := w.scale(b), b.room()
	if trigger == rpc.CompactOverflow {
		// The provider knows better than the budget does.
		room = min(room, (w.Tokens(b)-b.fixed())*3/4)
	}
	cut := Cut{
		Compaction: rpc.Compaction{Trigger: trigger, TokensBefore: w.Tokens(b), TrimBefore: w.compaction.TrimBefore},
		summary:    w.summary, summaryTokens: min(max(b.room()/5, 200), 4000), window: b.Window,
	}
	size := func(from int) int { return int(scale * float64(w.sizeFrom(from, cut.TrimBefore))) }
	goal, first, end := room*6/10, w.firstEntry(), len(w.items)
	tooMany := w.tooMany(b)

	// The aim is six tenths of the room, with the newest three tenths left whole.
	keep := w.tail(int(float64(room)*0.3/scale), b.MaxMessages/2, trigger)
	cut.TrimBefore = max(cut.TrimBefore, w.seqAt(keep))
	if size(0) <= goal && !tooMany && !onDemand(trigger) {
		keep = first // Trimming is enough.
	}
	if size(keep) > goal {
		cut.TrimBefore = w.leaf + 1 // Even the newest output has to be trimmed.
	}
	if keep < end && size(keep) > room && w.items[keep].Role == model.Assistant {
		keep = end // Even the last reply has to be folded.
	}
	w.foldBefore(&cut, keep)
	cut.TokensAfter = b.fixed() + size(keep)

	switch trigger {
	case rpc.CompactManual, rpc.CompactClear:
		return cut, keep > first || trigger == rpc.CompactClear && end > 0
	case rpc.CompactAuto:
		return cut, tooMany && keep > first || cut.TokensAfter < cut.TokensBefore*9/10
	default:
		return cut, cut.TokensAfter < b.fixed()+int(scale*float64(estimate(w.items[first:])))
	}
}

func onDemand(trigger rpc.CompactionTrigger) bool {
	return trigger == rpc.CompactManual || trigger == rpc.CompactClear
}

// foldBefore has the cut fold the items before keep, and carry the running turn's request past it.
func (w *Window) foldBefore(cut *Cut, keep int) {
	cut.FirstKept, cut.folded, cut.mode = w.seqAt(keep), w.items[w.firstEntry():keep], w.mode
	if keep < len(w.items) {
		cut.mode = w.items[keep].mode
	}
	start := w.lastPrompt()
	if onDemand(cut.Trigger) || start >= keep {
		return
	}
	if start < 0 {
		cut.prompt = w.prompt
		return
	}
	for _, it := range w.items[start:keep] {
		if it.seq == w.items[start].seq {
			cut.prompt = tool.Shorten(it.Text, cut.summaryTokens*BytesPerToken/2) // Notes come before the user's own words.
		}
	}
}

func (w *Window) lastPrompt() int {
	for i, it := range slices.Backward(w.items) {
		if it.prompt {
			return i
		}
	}
	return -1
}

func (w *Window) seqAt(i int) uint64 {
	if i == len(w.items) {
		return w.leaf + 1
	}
	return w.items[i].seq
}

func (w *Window) sizeFrom(from int, trimBefore uint64) (n int) {
	for _, it := range w.items[from:] {
		if it.Role == model.Result && it.seq < trimBefore {
			it.Message = trimmed(it.Message)
		}
		n += tokens(it.Message)
	}
	return n
}

// tail returns where the part that is kept whole starts: at the earliest turn
// within the bounds, else at the earliest group of a reply and its results
// within them, else at the last such group.
func (w *Window) tail(maxTokens, maxMessages int, trigger rpc.CompactionTrigger) int {
	first, end := w.firstEntry(), len(w.items)
	switch last := w.lastPrompt(); {
	case trigger == rpc.CompactManual && last > first && estimate(w.items[last:]) <= maxTokens:
		return last
	case onDemand(trigger):
		return end
	}
	group, turn, size := end, end, 0
	for i := end - 1; i >= first; i-- {
		size += tokens(w.items[i].Message)
		if group < end && (size > maxTokens || maxMessages > 0 && end-i > maxMessages) {
			break
		}
		// Items that share a seq come from one entry, or wait behind one result.
		if w.items[i].Role != model.Result && (i == first || w.items[i-1].seq < w.items[i].seq) {
			group = i
			if w.items[i].prompt {
				turn = i
			}
		}
	}
	if turn < end {
		return turn
	}
	return group
}

// Folds reports whether the cut needs a new summary.
func (c Cut) Folds() bool { return len(c.folded) > 0 && c.Trigger != rpc.CompactClear }

// Entry returns the compaction entry. Unless the cut folds, summary is ignored.
func (c Cut) Entry(summary string) *thread.Record {
	switch {
	case c.Trigger == rpc.CompactClear:
		summary = ""
	case !c.Folds():
		summary = c.summary
	}
	c.TokensAfter += (len(summary) + len(c.prompt)) / BytesPerToken
	entry := rpc.Entry{Kind: rpc.KindCompaction, Text: summary, Compaction: &c.Compaction, Settings: &rpc.Settings{Mode: c.mode}}
	return &thread.Record{Entry: entry, Prompt: c.prompt}
}
