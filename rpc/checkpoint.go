package rpc

// Methods on checkpoints, review and rewind.
const (
	// Names the workspace's present state.
	CheckpointCreate Request[CheckpointCreateParams, CheckpointCreateResult] = "checkpoint/create"
	// Lists checkpoints, newest first: a thread's turns, or without one the workspace's named checkpoints and finished tasks.
	CheckpointList Request[CheckpointListParams, CheckpointListResult] = "checkpoint/list"
	// Shows changes as they were recorded: a turn's, a thread's, or everyone's between two checkpoints.
	CheckpointDiff Request[DiffParams, DiffResult] = "checkpoint/diff"
	// Says who changed a path, newest first.
	CheckpointHistory Request[HistoryParams, HistoryResult] = "checkpoint/history"
	// Reports the store's size and what is not captured.
	CheckpointUsage Request[Empty, UsageResult] = "checkpoint/usage"
	// Reads content by a hash from a diff, a plan, an approval or an image.
	ContentRead Request[ContentParams, ContentResult] = "content/read"
	// Shows the changes that are still in the files and not yet kept, placed in today's text, unsaved buffers included.
	ReviewList Request[ReviewParams, DiffResult] = "review/list"
	// Takes changes off the review list. A rewind still reaches them. To revert some, give their hunks to rewind/plan.
	ReviewKeep Request[ReviewParams, Empty] = "review/keep"
	// Previews a rewind. It changes nothing.
	RewindPlan Request[PlanParams, Plan] = "rewind/plan"
	// Applies a previewed rewind. Repeating it returns the first answer.
	RewindApply Request[ApplyParams, ApplyResult] = "rewind/apply"
	// Lists the rewinds that were applied, newest first.
	RewindList Request[RewindListParams, RewindListResult] = "rewind/list"
)

// CheckpointCreateParams are the params of checkpoint/create.
type CheckpointCreateParams struct {
	Label string `json:"label,omitzero"`
}

// CheckpointCreateResult names a checkpoint.
type CheckpointCreateResult struct {
	CheckpointID string `json:"checkpointId"`
	// Nothing has changed, so this is the previous checkpoint.
	Skipped bool `json:"skipped"`
}

// CheckpointKind says what made a checkpoint.
type CheckpointKind string

// The checkpoint kinds.
const (
	CheckpointTurn  CheckpointKind = "turn"  // Just before a user message.
	CheckpointTask  CheckpointKind = "task"  // A sub-agent finished.
	CheckpointNamed CheckpointKind = "named" // checkpoint/create.
)

// Checkpoint is a position in the workspace's change log.
type Checkpoint struct {
	ID   string         `json:"id"`
	Kind CheckpointKind `json:"kind"`
	// For a turn, the start of its prompt.
	Label    string   `json:"label"`
	Time     int64    `json:"time"`
	ThreadID ThreadID `json:"threadId,omitzero"`
	TurnID   TurnID   `json:"turnId,omitzero"`
	// For a turn, how many files it changed.
	Files int `json:"files"`
}

// CheckpointListParams are the params of checkpoint/list.
type CheckpointListParams struct {
	ThreadID ThreadID `json:"threadId,omitzero"`
	Cursor   string   `json:"cursor,omitzero"`
	// 100 by default, at most 1,000.
	Limit int `json:"limit,omitzero"`
}

// CheckpointListResult is a page of checkpoints.
type CheckpointListResult struct {
	Checkpoints []Checkpoint `json:"checkpoints"`
	NextCursor  string       `json:"nextCursor,omitzero"`
}

// DiffParams are the params of checkpoint/diff. Give threadId or from.
type DiffParams struct {
	ThreadID ThreadID `json:"threadId,omitzero"`
	// That turn alone.
	TurnID TurnID `json:"turnId,omitzero"`
	// Checkpoint ids. Without to, the present.
	From string `json:"from,omitzero"`
	To   string `json:"to,omitzero"`
	// Files or folders to keep to.
	Paths []string `json:"paths,omitzero"`
}

// ReviewParams select changes to review, as the same fields of rewind/plan do.
type ReviewParams struct {
	ThreadID ThreadID `json:"threadId"`
	// From this turn on. By default, the whole thread.
	TurnID TurnID `json:"turnId,omitzero"`
	// That turn alone.
	Only  bool     `json:"only,omitzero"`
	Paths []string `json:"paths,omitzero"`
	// Hunk ids.
	Hunks []string `json:"hunks,omitzero"`
}

// DiffResult lists changed files, by path.
type DiffResult struct {
	Files []FileDiff `json:"files"`
}

// FileDiff is one file's change.
type FileDiff struct {
	Path string     `json:"path"`
	Kind ChangeKind `json:"kind"`
	// Hashes for content/read; absent where there was no file.
	Before string `json:"before,omitzero"`
	After  string `json:"after,omitzero"`
	// A unified diff.
	Diff    string `json:"diff,omitzero"`
	Hunks   []Hunk `json:"hunks,omitzero"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Why there is no diff, or what else changed: a binary file, a link, a mode, a folder.
	Note string `json:"note,omitzero"`
}

// Hunk is one run of changed lines, without context.
type Hunk struct {
	// Stays the same while other parts of the file change.
	ID string `json:"id"`
	// Counted from 1. On a side with no lines, the line that follows the gap.
	OldStart int `json:"oldStart"`
	NewStart int `json:"newStart"`
	// Without line ends.
	OldLines []string `json:"oldLines"`
	NewLines []string `json:"newLines"`
}

// HistoryParams are the params of checkpoint/history.
type HistoryParams struct {
	Path string `json:"path"`
	// 100 by default, at most 1,000.
	Limit int `json:"limit,omitzero"`
}

// HistoryResult lists a path's changes.
type HistoryResult struct {
	Changes []PathChange `json:"changes"`
}

// AuthorKind says who made a change.
type AuthorKind string

// The author kinds.
const (
	AuthorUser    AuthorKind = "user"
	AuthorTool    AuthorKind = "tool"    // A file tool.
	AuthorCommand AuthorKind = "command" // Inferred: it changed while a command or MCP call ran.
	AuthorRewind  AuthorKind = "rewind"
)

// PathChange is one recorded change of a path.
type PathChange struct {
	Kind      ChangeKind `json:"kind"`
	Author    AuthorKind `json:"author"`
	Uncertain bool       `json:"uncertain,omitzero"`
	ThreadID  ThreadID   `json:"threadId,omitzero"`
	TurnID    TurnID     `json:"turnId,omitzero"`
	// What the call was.
	Title  string `json:"title,omitzero"`
	Time   int64  `json:"time"`
	Before string `json:"before,omitzero"`
	After  string `json:"after,omitzero"`
}

// UsageResult reports what is captured and what that costs.
type UsageResult struct {
	Files      int   `json:"files"`
	Bytes      int64 `json:"bytes"`
	Changes    int   `json:"changes"`
	StoreBytes int64 `json:"storeBytes"`
	QuotaBytes int64 `json:"quotaBytes"`
	// What a command could change beyond a rewind's reach.
	NotCaptured []NotCaptured `json:"notCaptured"`
}

// NotCaptured is a file or folder that is left out of checkpoints.
type NotCaptured struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// ContentParams are the params of content/read.
type ContentParams struct {
	Hash string `json:"hash"`
}

// ContentResult is stored content.
type ContentResult struct {
	// The content, if it is text.
	Text string `json:"text"`
	// Otherwise the content in base64.
	Data string `json:"data,omitzero"`
}

// RewindScope says what a rewind takes back.
type RewindScope string

// The rewind scopes.
const (
	RewindBoth         RewindScope = "both"
	RewindFiles        RewindScope = "files"
	RewindConversation RewindScope = "conversation"
)

// PlanParams are the params of rewind/plan. Give threadId, checkpointId or rewindId.
type PlanParams struct {
	ThreadID ThreadID `json:"threadId,omitzero"`
	// Back to just before this turn. It may be left out for files alone, and then means the whole thread.
	TurnID TurnID `json:"turnId,omitzero"`
	// Revert everyone's changes since this checkpoint, given by id or label.
	CheckpointID string `json:"checkpointId,omitzero"`
	// Undo this rewind.
	RewindID string `json:"rewindId,omitzero"`
	// By default both, but files when only, paths or hunks is given.
	Scope RewindScope `json:"scope,omitzero"`
	// That turn's files alone.
	Only bool `json:"only,omitzero"`
	// Files or folders to keep to.
	Paths []string `json:"paths,omitzero"`
	// Ids from review/list with the same threadId, turnId and only. A file with no hunks goes along if paths names it.
	Hunks []string `json:"hunks,omitzero"`
}

// Plan previews a rewind.
type Plan struct {
	PlanID string `json:"planId"`
	// Deletions first, then by path.
	Files []PlanFile `json:"files"`
	// What happened that no rewind reaches, one sentence each.
	Untracked []string `json:"untracked"`
	// Whether the conversation moves too.
	Conversation bool `json:"conversation"`
	// The message that is taken back, to edit and send again.
	Prompt      string `json:"prompt,omitzero"`
	Attachments []Part `json:"attachments,omitzero"`
}

// Action is what a rewind does to a path.
type Action string

// The actions.
const (
	ActionRestore Action = "restore"
	ActionDelete  Action = "delete"
)

// FileStatus says whether a path can be reverted.
type FileStatus string

// The file statuses.
const (
	FileNoop         FileStatus = "noop"         // It is already there.
	FileOK           FileStatus = "ok"           // Nobody else touched it.
	FileMerged       FileStatus = "merged"       // Others' edits are kept.
	FileHeld         FileStatus = "held"         // Reverting may do harm. Applied only if forced.
	FileConflict     FileStatus = "conflict"     // Others' edits overlap. Applied only if forced.
	FileUnrestorable FileStatus = "unrestorable" // The old content is gone, or today's cannot be saved first.
)

// PlanFile is one path of a rewind.
type PlanFile struct {
	Path   string     `json:"path"`
	Action Action     `json:"action"`
	Status FileStatus `json:"status"`
	Reason string     `json:"reason,omitzero"`
	// From today's content to what the rewind would write, forced if need be.
	Diff string `json:"diff,omitzero"`
	// Those two contents, for content/read.
	Current string `json:"current,omitzero"`
	Target  string `json:"target,omitzero"`
	// In the result of rewind/apply: the path was changed.
	Applied bool `json:"applied,omitzero"`
}

// ApplyParams are the params of rewind/apply.
type ApplyParams struct {
	PlanID string `json:"planId"`
	// Held or conflicting paths to revert anyway.
	Force []string `json:"force,omitzero"`
}

// ApplyResult reports a rewind.
type ApplyResult struct {
	RewindID string     `json:"rewindId"`
	Files    []PlanFile `json:"files"`
}

// RewindListParams are the params of rewind/list.
type RewindListParams struct {
	ThreadID ThreadID `json:"threadId,omitzero"`
	// 20 by default, at most 1,000.
	Limit int `json:"limit,omitzero"`
}

// RewindListResult lists rewinds.
type RewindListResult struct {
	Rewinds []Rewind `json:"rewinds"`
}

// Rewind is a rewind that was applied.
type Rewind struct {
	ID       string   `json:"id"`
	ThreadID ThreadID `json:"threadId,omitzero"`
	Time     int64    `json:"time"`
	// How many files it changed, and whether it moved the conversation.
	Files        int  `json:"files"`
	Conversation bool `json:"conversation"`
	// The rewind that this one undid.
	Undoes string `json:"undoes,omitzero"`
}
