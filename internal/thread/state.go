package thread

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// State is everything about a thread that changes. It is rewritten by each
// transition, so nothing in it grows with the history.
type State struct {
	ID         rpc.ThreadID `json:"id"`
	Parent     rpc.ThreadID `json:"parent,omitzero"`
	Call       rpc.CallID   `json:"call,omitzero"` // The parent's call that it last worked for.
	ForkedFrom rpc.ThreadID `json:"forkedFrom,omitzero"`
	Title      string       `json:"title,omitzero"`
	TitleBy    Namer        `json:"titleBy,omitzero"`
	Model      string       `json:"model,omitzero"`
	Mode       rpc.Mode     `json:"mode,omitzero"`
	Effort     string       `json:"effort,omitzero"`
	Tools      string       `json:"tools,omitzero"` // Identifies the tool set of the last request.
	Archived   bool         `json:"archived,omitzero"`
	Unread     bool         `json:"unread,omitzero"`
	Deleted    bool         `json:"deleted,omitzero"`
	CreatedAt  int64        `json:"createdAt"`
	Order      uint64       `json:"order"` // When it was last used, in nanoseconds.

	Path    Path           `json:"path,omitzero"`
	LastSeq uint64         `json:"lastSeq"`
	Branch  int            `json:"branch,omitzero"`
	Lenders []rpc.ThreadID `json:"lenders,omitzero"` // The threads whose entries a fork shares.

	Turn *Turn `json:"turn,omitzero"`
	// Unfinished is set while the branch ends in a turn that did not complete.
	Unfinished *rpc.TurnEnd `json:"unfinished,omitzero"`
	Queue      []rpc.Queued `json:"queue,omitzero"`
	Jobs       []Job        `json:"jobs,omitzero"`
	Waiting    int          `json:"waiting,omitzero"` // Pending approvals, its sub-agents' included.
	Notes      []string     `json:"notes,omitzero"`   // For the model, when the next turn starts.

	Todos         []rpc.Todo `json:"todos,omitzero"`
	TodosRevision int        `json:"todosRevision,omitzero"`
	Usage         rpc.Usage  `json:"usage,omitzero"`
	ContextTokens int        `json:"contextTokens,omitzero"`
	ContextWindow int        `json:"contextWindow,omitzero"`
}

// UpdatedAt returns when the thread was last used.
func (s *State) UpdatedAt() int64 { return int64(s.Order / 1e6) }

// Wire returns the thread as clients see it.
func (s *State) Wire() rpc.Thread {
	t := rpc.Thread{
		ID: s.ID, Title: s.Title, Status: s.status(), Model: s.Model, Mode: s.Mode, Effort: s.Effort,
		Archived: s.Archived, CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt(), Unread: s.Unread,
		LeafID: s.Path.LeafID(), Branch: s.Branch, ParentID: s.Parent, CallID: s.Call, ForkedFrom: s.ForkedFrom,
		Todos: s.Todos, TodosRevision: s.TodosRevision,
		Usage: s.Usage, ContextTokens: s.ContextTokens, ContextWindow: s.ContextWindow,
	}
	if len(s.Queue) > 0 {
		t.Queued = s.Queue
	}
	if s.Turn != nil {
		t.TurnID = s.Turn.ID
	}
	if s.Parent != "" {
		t.RootID = RootOf(s.ID)
	}
	return t
}

func (s *State) status() rpc.ThreadStatus {
	switch {
	case s.Turn != nil && s.Waiting > 0:
		return rpc.ThreadWaiting
	case s.Turn != nil:
		return rpc.ThreadRunning
	case s.Unfinished != nil && cutShort(s.Unfinished.Failure):
		return rpc.ThreadInterrupted
	}
	return rpc.ThreadIdle
}

func cutShort(f *rpc.Failure) bool {
	return f != nil && (f.Code == rpc.FailInterrupted || f.Code == rpc.FailEffectUnknown)
}

// Idle fails while a turn is active.
func (s *State) Idle() error {
	if s.Turn != nil {
		return rpc.Errorf(rpc.CodeTurnActive, "thread %s has an active turn; wait for it or cancel it, or steer or queue your input", s.ID)
	}
	return nil
}

// Namer says who chose a title. A title yields only to a namer of its rank or higher.
type Namer int

// The namers, in rising rank.
const (
	ByPrompt Namer = iota + 1
	ByModel
	ByUser
)

// MaxTitle is the most characters of a title or a label.
const MaxTitle = 200

// Name sets the title to text's first line, unless a higher rank chose the present one.
func (s *State) Name(text string, by Namer) {
	if title := OneLine(text, MaxTitle); title != "" && by >= s.TitleBy {
		s.Title, s.TitleBy = title, by
	}
}

// OneLine returns text's first line that is not blank, in at most limit characters and without control characters.
func OneLine(text string, limit int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	words := strings.FieldsFunc(line[:min(len(line), 8*limit)], func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

const (
	maxTodos    = 100
	maxTodoSize = 1000
)

// SetTodos replaces the list that has the given revision.
func (s *State) SetTodos(todos []rpc.Todo, revision int) error {
	if revision != s.TodosRevision {
		return rpc.Errorf(rpc.CodeStaleRevision, "the todo list is at revision %d, not %d; read it again", s.TodosRevision, revision)
	}
	if len(todos) > maxTodos {
		return rpc.Errorf(rpc.CodeTooLarge, "a todo list holds at most %d items; merge some", maxTodos)
	}
	for i, todo := range todos {
		if todo.Text == "" || len(todo.Text) > maxTodoSize {
			return rpc.Errorf(rpc.CodeInvalidParams, "todo %d needs a text of 1 to %d bytes", i+1, maxTodoSize)
		}
		if todo.Status != rpc.TodoPending && todo.Status != rpc.TodoInProgress && todo.Status != rpc.TodoCompleted {
			return rpc.Errorf(rpc.CodeInvalidParams, "todo %d has status %.40q; use pending, in_progress or completed", i+1, todo.Status)
		}
	}
	s.Todos = todos
	s.TodosRevision++
	return nil
}

const maxNotes = 8

// Tell leaves a note for the model, which it reads when the next turn starts.
func (s *State) Tell(note string) {
	if !slices.Contains(s.Notes, note) {
		s.Notes = append(s.Notes[max(0, len(s.Notes)-maxNotes+1):], note)
	}
}
