package rpc

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// EntryID names an entry.
type EntryID string

// Cursor is an entry's id or its seq.
type Cursor string

// UnmarshalJSON accepts a string or a number.
func (c *Cursor) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '0' {
		*c = Cursor(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(c))
}

// EntryKind says what an entry records. Clients skip kinds that they do not know.
type EntryKind string

// The entry kinds.
const (
	KindUser       EntryKind = "user"       // Input: text, attachments, source.
	KindAssistant  EntryKind = "assistant"  // The model's words: text, reasoning. Replaces what was streamed.
	KindToolCall   EntryKind = "toolCall"   // The model asked for a tool: call.
	KindToolResult EntryKind = "toolResult" // How a call ended: result, and in text what the model was told.
	KindCompaction EntryKind = "compaction" // The context was reduced: compaction, and the summary in text.
	KindSettings   EntryKind = "settings"   // The model, mode, effort or tool set changed: settings.
	KindNote       EntryKind = "note"       // Something the model was told, such as that files were rewound: text.
	KindWarning    EntryKind = "warning"    // Something for the user alone: text.
	KindRetry      EntryKind = "retry"      // Starts a turn that retries or resumes an earlier one.
	KindTurnEnd    EntryKind = "turnEnd"    // A turn ended: end.
)

// Source says where input came from.
type Source string

// The sources.
const (
	SourceUser   Source = "user"
	SourceParent Source = "parent" // The thread that runs this sub-agent.
	SourceJob    Source = "job"    // A background command ended.
	SourceTask   Source = "task"   // A background sub-agent ended.
)

// Entry is one immutable record of a thread.
type Entry struct {
	ID EntryID `json:"id"`
	// Rises along a branch, with gaps.
	Seq      uint64  `json:"seq"`
	ParentID EntryID `json:"parentId,omitzero"`
	// The number of entries before it on its branch.
	Depth int `json:"depth"`
	// SHA-256 of the stored record.
	Hash   string    `json:"hash,omitzero"`
	Kind   EntryKind `json:"kind"`
	TurnID TurnID    `json:"turnId,omitzero"`
	Time   int64     `json:"time"`
	Text   string    `json:"text,omitzero"`

	// The input's parts other than text. Images carry a hash in place of data.
	Attachments []Part `json:"attachments,omitzero"`
	Source      Source `json:"source,omitzero"`
	// The input joined a turn that was already running.
	Steered    bool        `json:"steered,omitzero"`
	Reasoning  string      `json:"reasoning,omitzero"`
	Call       *ToolCall   `json:"call,omitzero"`
	Result     *ToolResult `json:"result,omitzero"`
	Compaction *Compaction `json:"compaction,omitzero"`
	Settings   *Settings   `json:"settings,omitzero"`
	End        *TurnEnd    `json:"end,omitzero"`
}

// EntryParams are the params of thread/entry.
type EntryParams struct {
	ThreadID ThreadID `json:"threadId"`
	Entry    Entry    `json:"entry"`
}

// CallID names a tool call. It is the id of its toolCall entry.
type CallID = EntryID

// ToolKind groups tools for display.
type ToolKind string

// The tool kinds.
const (
	ToolRead    ToolKind = "read"
	ToolEdit    ToolKind = "edit"
	ToolSearch  ToolKind = "search"
	ToolExecute ToolKind = "execute"
	ToolFetch   ToolKind = "fetch"
	ToolTask    ToolKind = "task"
	ToolOther   ToolKind = "other"
)

// ToolCall is what the model asked for.
type ToolCall struct {
	ID   CallID `json:"id"`
	Name string `json:"name"`
	// The arguments as the model wrote them: JSON, unless it erred.
	Arguments string `json:"arguments"`
	// One line for people, such as "Edit main.go".
	Title string   `json:"title"`
	Kind  ToolKind `json:"kind"`
	// The file that it names.
	Path string `json:"path,omitzero"`
}

// CallStatus says how a call ended.
type CallStatus string

// The call statuses.
const (
	CallCompleted CallStatus = "completed"
	CallFailed    CallStatus = "failed"
	CallRejected  CallStatus = "rejected"  // The user, a rule or the mode said no. It did not run.
	CallCancelled CallStatus = "cancelled" // It did not run, or was stopped.
	CallUnknown   CallStatus = "unknown"   // The server died while it ran. It is never run again.
)

// ToolResult is how a call ended.
type ToolResult struct {
	CallID CallID     `json:"callId"`
	Name   string     `json:"name"`
	Status CallStatus `json:"status"`
	// For a file tool: a unified diff of what it did.
	Diff string `json:"diff,omitzero"`
	// The first 100 files that it changed, and the count of all.
	Changes     []FileEvent `json:"changes,omitzero"`
	ChangeCount int         `json:"changeCount,omitzero"`
	// Images that the model was given, by hash.
	Images []Part `json:"images,omitzero"`
	// The whole output, where text holds only its start and end.
	ArtifactID string `json:"artifactId,omitzero"`
	// The sub-agent that it started or addressed.
	ThreadID ThreadID `json:"threadId,omitzero"`
	// The background job that it started.
	JobID string `json:"jobId,omitzero"`
}

// CompactionTrigger says why the context was reduced.
type CompactionTrigger string

// The compaction triggers.
const (
	CompactAuto     CompactionTrigger = "auto"
	CompactManual   CompactionTrigger = "manual"
	CompactOverflow CompactionTrigger = "overflow" // The provider refused the request as too long.
	CompactClear    CompactionTrigger = "clear"
)

// Compaction records a reduction of the model's context. It deletes nothing.
type Compaction struct {
	Trigger      CompactionTrigger `json:"trigger"`
	TokensBefore int               `json:"tokensBefore"`
	TokensAfter  int               `json:"tokensAfter"`
	// The seq of the first entry that the model still sees.
	FirstKept uint64 `json:"firstKept"`
	// Long tool output before this seq is shortened.
	TrimBefore uint64 `json:"trimBefore,omitzero"`
}

// Settings holds the settings that changed.
type Settings struct {
	Model  string `json:"model,omitzero"`
	Mode   Mode   `json:"mode,omitzero"`
	Effort string `json:"effort,omitzero"`
	// The names of the tools on offer.
	Tools []string `json:"tools,omitzero"`
}
