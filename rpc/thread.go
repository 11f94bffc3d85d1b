package rpc

// Methods on threads.
const (
	// Creates a thread.
	ThreadCreate Request[ThreadCreateParams, ThreadResult] = "thread/create"
	// Lists threads, the most recently used first.
	ThreadList Request[ThreadListParams, ThreadListResult] = "thread/list"
	// Reads a page of the current branch, oldest entry first. The default is the newest page.
	ThreadRead Request[ThreadReadParams, ThreadReadResult] = "thread/read"
	// Changes the fields that are given. A new mode or model applies from the running turn's next step.
	ThreadUpdate Request[ThreadUpdateParams, ThreadResult] = "thread/update"
	// Starts a new thread from this one's history. Files are left alone.
	ThreadFork Request[ThreadForkParams, ThreadResult] = "thread/fork"
	// Deletes a thread with its sub-agents. Its forks stay whole.
	ThreadDelete Request[ThreadParams, Empty] = "thread/delete"
	// Folds older turns into a summary, and answers when that is done.
	ThreadCompact Request[ThreadParams, Empty] = "thread/compact"
	// Empties the model's context and keeps the history.
	ThreadClear Request[ThreadParams, Empty] = "thread/clear"
	// Shows what fills the model's window.
	ThreadContext Request[ThreadParams, ContextResult] = "thread/context"
	// Lists the branches that rewinds and retries have made, the current one first.
	ThreadBranches Request[ThreadParams, BranchesResult] = "thread/branches"
	// Returns to a branch. Files are left alone.
	ThreadSwitch Request[ThreadSwitchParams, ThreadResult] = "thread/switch"
	// Replaces the todo list.
	ThreadSetTodos Request[SetTodosParams, ThreadResult] = "thread/setTodos"
	// Writes a thread to a file, with secrets redacted and private files left out.
	ThreadExport Request[ExportParams, ExportResult] = "thread/export"
	// Reads an archive written by thread/export.
	ThreadImport Request[ImportParams, ImportResult] = "thread/import"
	// Pages through a long tool output.
	ArtifactRead Request[ArtifactReadParams, ArtifactReadResult] = "artifact/read"

	// A durable entry was appended. If its parent is not the last entry shown, read the thread again.
	ThreadEntry Notification[EntryParams] = "thread/entry"
	// A thread was created or its fields changed. If its branch changed, read it again.
	ThreadUpdated Notification[ThreadResult] = "thread/updated"
	// A thread was deleted.
	ThreadDeleted Notification[ThreadParams] = "thread/deleted"
)

// ThreadID names a thread.
type ThreadID string

// Mode says what runs without approval.
type Mode string

// The modes, from the fewest rights to the most.
const (
	ModePlan Mode = "plan" // Reads. Nothing that changes anything runs.
	ModeAsk  Mode = "ask"  // Reads in the workspace, read-only commands, and what rules allow.
	ModeAuto Mode = "auto" // Also edits in the workspace and commands in the sandbox.
	ModeFull Mode = "full" // Everything.
)

// ThreadStatus says what a thread is doing.
type ThreadStatus string

// The thread statuses.
const (
	ThreadIdle        ThreadStatus = "idle"        // No turn is active.
	ThreadRunning     ThreadStatus = "running"     // A turn is at work.
	ThreadWaiting     ThreadStatus = "waiting"     // The turn waits for an approval.
	ThreadInterrupted ThreadStatus = "interrupted" // The last turn was cut short. turn/resume continues it; a new turn may start too.
)

// Thread is a conversation's current state.
type Thread struct {
	ID     ThreadID     `json:"id"`
	Title  string       `json:"title"`
	Status ThreadStatus `json:"status"`
	// provider/model. Empty until a provider is configured.
	Model string `json:"model"`
	Mode  Mode   `json:"mode"`
	// The reasoning effort, where it was set for this thread.
	Effort    string `json:"effort,omitzero"`
	Archived  bool   `json:"archived"`
	CreatedAt int64  `json:"createdAt"`
	UpdatedAt int64  `json:"updatedAt"`
	// A turn has ended since a client last marked the thread read.
	Unread bool `json:"unread"`
	// The active turn.
	TurnID TurnID `json:"turnId,omitzero"`
	// The last entry of the current branch.
	LeafID EntryID `json:"leafId,omitzero"`
	// Rises whenever the leaf moves other than by appending.
	Branch int `json:"branch"`
	// For a sub-agent: the thread that started it, and the top of that tree.
	ParentID ThreadID `json:"parentId,omitzero"`
	RootID   ThreadID `json:"rootId,omitzero"`
	// For a sub-agent: the parent's call that it works for, or last worked for.
	CallID CallID `json:"callId,omitzero"`
	// For a fork: its source.
	ForkedFrom ThreadID `json:"forkedFrom,omitzero"`
	// Input that waits for the next step or turn, oldest first.
	Queued        []Queued `json:"queued,omitzero"`
	Todos         []Todo   `json:"todos,omitzero"`
	TodosRevision int      `json:"todosRevision"`
	// The sum over all turns, sub-agents included.
	Usage Usage `json:"usage"`
	// Tokens in the model's context after the last step, and the size of its window.
	ContextTokens int `json:"contextTokens"`
	ContextWindow int `json:"contextWindow"`
}

// Usage counts tokens. Input excludes the two cache figures.
type Usage struct {
	InputTokens      int `json:"inputTokens"`
	OutputTokens     int `json:"outputTokens"`
	CacheReadTokens  int `json:"cacheReadTokens,omitzero"`
	CacheWriteTokens int `json:"cacheWriteTokens,omitzero"`
	// US dollars; absent when the model's price is unknown.
	Cost float64 `json:"cost,omitzero"`
}

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		u.InputTokens + v.InputTokens, u.OutputTokens + v.OutputTokens,
		u.CacheReadTokens + v.CacheReadTokens, u.CacheWriteTokens + v.CacheWriteTokens, u.Cost + v.Cost,
	}
}

// TodoStatus says how far a todo is.
type TodoStatus string

// The todo statuses.
const (
	TodoPending    TodoStatus = "pending"
	TodoInProgress TodoStatus = "in_progress"
	TodoCompleted  TodoStatus = "completed"
)

// Todo is one item of a thread's list.
type Todo struct {
	Text   string     `json:"text"`
	Status TodoStatus `json:"status"`
}

// ThreadParams names one thread.
type ThreadParams struct {
	ThreadID ThreadID `json:"threadId"`
}

// ThreadResult carries one thread.
type ThreadResult struct {
	Thread Thread `json:"thread"`
}

// ThreadCreateParams are the params of thread/create.
type ThreadCreateParams struct {
	RequestID string `json:"requestId,omitzero"`
	Title     string `json:"title,omitzero"`
	Model     string `json:"model,omitzero"`
	Mode      Mode   `json:"mode,omitzero"`
	Effort    string `json:"effort,omitzero"`
}

// ThreadListParams are the params of thread/list.
type ThreadListParams struct {
	Cursor string `json:"cursor,omitzero"`
	// 50 by default, at most 1,000.
	Limit int `json:"limit,omitzero"`
	// List the archived threads in place of the others.
	Archived bool `json:"archived,omitzero"`
	// Text to find in titles and messages, in any letter case.
	Query string `json:"query,omitzero"`
	// False lists sub-agents too. True by default.
	RootOnly *bool `json:"rootOnly,omitzero"`
	// List this thread's direct sub-agents alone.
	ParentID ThreadID `json:"parentId,omitzero"`
}

// ThreadListResult is a page of threads.
type ThreadListResult struct {
	Threads    []Thread `json:"threads"`
	NextCursor string   `json:"nextCursor,omitzero"`
	// How many damaged threads were left out of this page.
	Unreadable int `json:"unreadable,omitzero"`
}

// ThreadReadParams are the params of thread/read.
type ThreadReadParams struct {
	ThreadID ThreadID `json:"threadId"`
	// 200 by default, at most 10,000.
	Limit int `json:"limit,omitzero"`
	// Read the page that ends just before this entry.
	Before Cursor `json:"before,omitzero"`
	// Read the page that starts just after this entry.
	Since Cursor `json:"since,omitzero"`
}

// ThreadReadResult is a page of entries.
type ThreadReadResult struct {
	Thread  Thread  `json:"thread"`
	Entries []Entry `json:"entries"`
	// More entries lie in the direction that was read.
	HasMore bool `json:"hasMore"`
	// How many damaged entries were left out of this page.
	Unreadable int `json:"unreadable,omitzero"`
	// What has streamed since the last entry.
	Partial *Partial `json:"partial,omitzero"`
}

// ThreadUpdateParams are the params of thread/update.
type ThreadUpdateParams struct {
	ThreadID ThreadID `json:"threadId"`
	Title    *string  `json:"title,omitzero"`
	Archived *bool    `json:"archived,omitzero"`
	Model    string   `json:"model,omitzero"`
	Mode     Mode     `json:"mode,omitzero"`
	Effort   *string  `json:"effort,omitzero"`
	Unread   *bool    `json:"unread,omitzero"`
}

// ForkPosition says where a fork's history ends.
type ForkPosition string

// The fork positions.
const (
	ForkAt     ForkPosition = "at"     // After the turn. The default.
	ForkBefore ForkPosition = "before" // Just before the turn.
)

// ThreadForkParams are the params of thread/fork.
type ThreadForkParams struct {
	ThreadID ThreadID `json:"threadId"`
	// By default, the last turn that has ended.
	TurnID    TurnID       `json:"turnId,omitzero"`
	Position  ForkPosition `json:"position,omitzero"`
	RequestID string       `json:"requestId,omitzero"`
}

// ContextResult is a breakdown of the model's window.
type ContextResult struct {
	Window   int           `json:"window"`
	Tokens   int           `json:"tokens"`
	Messages int           `json:"messages"`
	Parts    []ContextPart `json:"parts"`
	// The rolling summary of the turns that were folded.
	Summary string `json:"summary,omitzero"`
	Usage   Usage  `json:"usage"`
}

// ContextPart is one kind of content in the window.
type ContextPart struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

// Branch is one line of a thread's history.
type Branch struct {
	LeafID  EntryID `json:"leafId"`
	Current bool    `json:"current"`
	// The start of its last prompt.
	Title     string `json:"title"`
	Entries   int    `json:"entries"`
	UpdatedAt int64  `json:"updatedAt"`
}

// BranchesResult lists branches.
type BranchesResult struct {
	Branches []Branch `json:"branches"`
}

// ThreadSwitchParams are the params of thread/switch.
type ThreadSwitchParams struct {
	ThreadID ThreadID `json:"threadId"`
	LeafID   EntryID  `json:"leafId"`
}

// SetTodosParams are the params of thread/setTodos.
type SetTodosParams struct {
	ThreadID ThreadID `json:"threadId"`
	Todos    []Todo   `json:"todos"`
	// The todosRevision that this list replaces.
	Revision int `json:"revision"`
}

// ExportFormat is the form of an export.
type ExportFormat string

// The export formats.
const (
	ExportMarkdown ExportFormat = "markdown" // A transcript to read. The default.
	ExportArchive  ExportFormat = "archive"  // The whole tree, for thread/import.
)

// ExportParams are the params of thread/export.
type ExportParams struct {
	ThreadID ThreadID     `json:"threadId"`
	Format   ExportFormat `json:"format,omitzero"`
	// An absolute path to write. Without it, Markdown is returned as text.
	Path string `json:"path,omitzero"`
}

// ExportResult reports an export.
type ExportResult struct {
	Text       string `json:"text,omitzero"`
	Entries    int    `json:"entries"`
	Redactions int    `json:"redactions"`
}

// ImportClass says how an archive relates to the thread that is here.
type ImportClass string

// The import classes.
const (
	ImportNew         ImportClass = "new"
	ImportIdentical   ImportClass = "identical"
	ImportFastForward ImportClass = "fast-forward"
	ImportStale       ImportClass = "stale"    // The thread here is ahead. Needs force.
	ImportDiverged    ImportClass = "diverged" // Both have moved on. Needs force.
)

// ImportParams are the params of thread/import.
type ImportParams struct {
	// The archive's absolute path.
	Path string `json:"path"`
	// Consent to import a stale or diverged archive.
	Force bool `json:"force,omitzero"`
}

// ImportResult reports an import.
type ImportResult struct {
	Class  ImportClass `json:"class"`
	Thread Thread      `json:"thread"`
}

// ArtifactReadParams are the params of artifact/read.
type ArtifactReadParams struct {
	ThreadID   ThreadID `json:"threadId"`
	ArtifactID string   `json:"artifactId"`
	// In bytes. The limit is 64 KiB by default, at most 4 MiB.
	Offset int `json:"offset,omitzero"`
	Limit  int `json:"limit,omitzero"`
}

// ArtifactReadResult is a page of an artifact.
type ArtifactReadResult struct {
	Text string `json:"text"`
	Size int    `json:"size"`
	// Absent at the end.
	NextOffset int `json:"nextOffset,omitzero"`
}
