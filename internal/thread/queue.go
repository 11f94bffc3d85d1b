package thread

import (
	"cmp"
	"slices"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Input is a message on its way into a thread.
type Input struct {
	Record `json:"record"`
	For    *Errand `json:"for,omitzero"`
	// Attached is how many bytes at the start of Prompt come from attachments.
	Attached int `json:"attached,omitzero"`
}

// The queue's texts are part of State, which every transition writes and every list returns.
const (
	maxQueue     = 64
	maxQueueText = 1 << 20
)

// Enqueue stores input until the turn's next step, if steer, or until its end.
func (t *Thread) Enqueue(in Input, steer bool) (id string, err error) {
	// Nobody could be told that a report was refused.
	if in.Source != rpc.SourceJob && in.Source != rpc.SourceTask {
		if err := t.queueFits(1, len(in.Text)); err != nil {
			return "", err
		}
	}
	id = randomID(10)
	t.Queue = append(t.Queue, rpc.Queued{ID: id, Text: in.Text, Attachments: len(in.Attachments), Steer: steer, Source: in.Source})
	t.hold(id, in)
	return id, nil
}

// queueFits fails unless the queue can grow by so many messages and bytes.
func (t *Thread) queueFits(messages, size int) error {
	for _, q := range t.Queue {
		size += len(q.Text)
	}
	switch {
	case messages > 0 && len(t.Queue)+messages > maxQueue:
		return rpc.Errorf(rpc.CodeTooLarge, "%d messages are already waiting in thread %s; withdraw some, or wait", maxQueue, t.ID)
	case size > maxQueueText:
		return rpc.Errorf(rpc.CodeTooLarge, "the input waiting in a thread holds at most %d MiB of text; attach it as a file, or start a turn with it once thread %s is idle", maxQueueText>>20, t.ID)
	}
	return nil
}

// held is waiting input as stored. Its blobs travel inside it, since no entry needs them yet.
type held struct {
	Input Input    `json:"input"`
	Blobs [][]byte `json:"blobs,omitzero"`
}

func (t *Thread) hold(id string, in Input) {
	if t.Tx.held == nil {
		t.Tx.held = map[string]Input{}
	}
	t.Tx.held[id] = in
	t.Tx.Batch.SetJSON(inputs.of(t.ID).Str(id), held{in, in.Blobs})
}

// Deliver passes on a report from work in the background: at the active turn's next step, or else at once.
func (t *Thread) Deliver(in Input) error {
	if t.Turn != nil {
		_, err := t.Enqueue(in, true)
		return err
	}
	in.Kind, t.Unread = rpc.KindUser, true
	t.touch()
	return t.Append(&in.Record)
}

// waiting finds the user's own waiting input.
func (t *Thread) waiting(id string) (int, error) {
	i := slices.IndexFunc(t.Queue, func(q rpc.Queued) bool { return q.ID == id && q.Source == rpc.SourceUser })
	if i < 0 {
		return 0, rpc.Errorf(rpc.CodeNotFound, "no message %.80q of yours is waiting in thread %s; it may have been sent already", id, t.ID)
	}
	return i, nil
}

// Reword gives the user's waiting input other words, and keeps its attachments as they were read.
func (t *Thread) Reword(id string, words Input) error {
	i, err := t.waiting(id)
	if err != nil {
		return err
	}
	if err := t.queueFits(0, len(words.Text)-len(t.Queue[i].Text)); err != nil {
		return err
	}
	in, err := t.inputOf(t.Queue[i])
	if err != nil {
		return err
	}
	attached := in.Prompt[:in.Attached]
	in.Text, in.Prompt = words.Text, words.Prompt
	if attached != "" {
		in.Prompt = attached + "\n\n" + cmp.Or(words.Prompt, words.Text)
	}
	t.Queue[i].Text = in.Text
	t.hold(id, in)
	return nil
}

// Withdraw drops the user's waiting input.
func (t *Thread) Withdraw(id string) error {
	i, err := t.waiting(id)
	if err == nil {
		_, err = t.take(i)
	}
	return err
}

func (t *Thread) take(i int) (Input, error) {
	q := t.Queue[i]
	t.Queue = slices.Delete(t.Queue, i, i+1)
	t.Tx.Batch.Delete(inputs.of(t.ID).Str(q.ID))
	return t.inputOf(q)
}

func (t *Thread) inputOf(q rpc.Queued) (Input, error) {
	if in, ok := t.Tx.held[q.ID]; ok {
		return in, nil
	}
	var h held
	err := t.Tx.j.db.GetJSON(inputs.of(t.ID).Str(q.ID), &h)
	if err != nil && rpc.CodeOf(err) != rpc.CodeStorage {
		// The words survive damage to the record, and the queue must move on.
		return Input{Record: Record{Entry: rpc.Entry{Text: q.Text, Source: q.Source}}}, nil
	}
	h.Input.Blobs = h.Blobs
	return h.Input, err
}

// drain takes the input that matches, oldest first.
func (t *Thread) drain(match func(rpc.Queued) bool, use func(Input) error) error {
	for i := slices.IndexFunc(t.Queue, match); i >= 0; i = slices.IndexFunc(t.Queue, match) {
		in, err := t.take(i)
		if err == nil {
			err = use(in)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func steers(q rpc.Queued) bool { return q.Steer }

// Steered reports whether input waits for the next step.
func (s *State) Steered() bool { return slices.ContainsFunc(s.Queue, steers) }

// JoinSteered appends the input that waits for this step.
func (t *Thread) JoinSteered() error {
	return t.drain(steers, func(in Input) error {
		in.Kind, in.Steered = rpc.KindUser, true
		return t.Append(&in.Record)
	})
}

// StartQueued begins a turn with the oldest waiting input.
func (t *Thread) StartQueued() error {
	in, err := t.take(0)
	if err != nil {
		return err
	}
	return t.Start(in)
}

// tidyQueue follows a turn's end. If it did not complete, nothing starts by
// itself: reports are appended, errands are answered, and the user's own input
// goes on waiting for a turn of its own.
func (t *Thread) tidyQueue(end rpc.TurnEnd) error {
	if end.Status == rpc.StatusCompleted {
		return nil
	}
	for i := range t.Queue {
		t.Queue[i].Steer = false
	}
	return t.drain(func(q rpc.Queued) bool { return q.Source != rpc.SourceUser }, func(in Input) error {
		if in.For != nil {
			return t.report(in.For, rpc.TurnEnd{Status: rpc.StatusCancelled}, "")
		}
		return t.Deliver(in)
	})
}
