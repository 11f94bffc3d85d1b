package rpc

// Methods on turns.
const (
	// Starts a turn, and answers as soon as it is durable. Its first notifications may precede the answer.
	TurnStart Request[InputParams, TurnResult] = "turn/start"
	// Adds input to the running turn at its next step.
	TurnSteer Request[InputParams, QueueResult] = "turn/steer"
	// Adds input that starts a turn when the running one completes, or at once if none runs.
	TurnQueue Request[InputParams, QueueResult] = "turn/queue"
	// Replaces the text of input that is still waiting. Its attachments stay.
	QueueEdit Request[QueueEditParams, Empty] = "queue/edit"
	// Removes input that is still waiting.
	QueueWithdraw Request[QueueParams, Empty] = "queue/withdraw"
	// Stops the active turn with its commands and sub-agents, and answers once they have stopped.
	TurnCancel Request[ThreadParams, Empty] = "turn/cancel"
	// Continues a turn that was interrupted, failed or cancelled, from its last finished step. With none, starts queued input.
	TurnResume Request[ThreadParams, TurnResult] = "turn/resume"
	// Runs a turn again. Files are left alone.
	TurnRetry Request[RetryParams, TurnResult] = "turn/retry"

	// Streamed output. It is not stored: the entry that follows replaces it.
	TurnDelta Notification[Delta] = "turn/delta"
	// The model request failed and will be sent again. Drop what was streamed since the last entry.
	TurnRetrying Notification[RetryingParams] = "turn/retrying"
	// A turn ended.
	TurnCompleted Notification[CompletedParams] = "turn/completed"
)

// TurnID names a turn. It is the id of the turn's first entry.
type TurnID = EntryID

// PartType says what a part of the input is.
type PartType string

// The part types.
const (
	PartText      PartType = "text"      // text. A leading /name expands that slash command.
	PartFile      PartType = "file"      // path. The server reads the file or lists the folder.
	PartSelection PartType = "selection" // path, startLine, endLine, and text unless the server should read it.
	PartImage     PartType = "image"     // data, or the hash of a stored image, or path.
)

// Part is one piece of a user's input.
type Part struct {
	Type PartType `json:"type"`
	Text string   `json:"text,omitzero"`
	Path string   `json:"path,omitzero"`
	// Counted from 1, both included.
	StartLine int    `json:"startLine,omitzero"`
	EndLine   int    `json:"endLine,omitzero"`
	MimeType  string `json:"mimeType,omitzero"`
	// Base64.
	Data string `json:"data,omitzero"`
	// For content/read.
	Hash string `json:"hash,omitzero"`
}

// Text returns input that is one text.
func Text(text string) []Part { return []Part{{Type: PartText, Text: text}} }

// InputParams carry input for a thread.
type InputParams struct {
	ThreadID  ThreadID `json:"threadId"`
	Input     []Part   `json:"input"`
	RequestID string   `json:"requestId,omitzero"`
}

// TurnResult names a turn that has started.
type TurnResult struct {
	TurnID TurnID `json:"turnId"`
	// The requestId was seen before, and nothing new ran.
	Replayed bool `json:"replayed"`
}

// QueueResult acknowledges steered or queued input.
type QueueResult struct {
	// Absent when the input started a turn at once.
	QueueID string `json:"queueId,omitzero"`
	// The turn that it joins or started.
	TurnID   TurnID `json:"turnId,omitzero"`
	Replayed bool   `json:"replayed"`
}

// Queued is input that waits.
type Queued struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// How many files, selections and images go with it.
	Attachments int `json:"attachments,omitzero"`
	// It joins the running turn; otherwise it starts its own.
	Steer  bool   `json:"steer,omitzero"`
	Source Source `json:"source"`
}

// QueueParams names waiting input.
type QueueParams struct {
	ThreadID ThreadID `json:"threadId"`
	QueueID  string   `json:"queueId"`
}

// QueueEditParams are the params of queue/edit.
type QueueEditParams struct {
	ThreadID ThreadID `json:"threadId"`
	QueueID  string   `json:"queueId"`
	Text     string   `json:"text"`
}

// RetryFrom says where a retry starts.
type RetryFrom string

// The places to retry from.
const (
	FromMessage RetryFrom = "message" // The turn's user message. The default.
	FromStep    RetryFrom = "step"    // The turn's last finished step.
)

// RetryParams are the params of turn/retry.
type RetryParams struct {
	ThreadID ThreadID `json:"threadId"`
	// By default, the last turn.
	TurnID    TurnID    `json:"turnId,omitzero"`
	From      RetryFrom `json:"from,omitzero"`
	RequestID string    `json:"requestId,omitzero"`
}

// DeltaKind says what is streaming.
type DeltaKind string

// The delta kinds.
const (
	DeltaText       DeltaKind = "text"
	DeltaReasoning  DeltaKind = "reasoning"
	DeltaToolOutput DeltaKind = "toolOutput"
)

// Delta is a batch of streamed output.
type Delta struct {
	ThreadID ThreadID  `json:"threadId"`
	TurnID   TurnID    `json:"turnId"`
	Kind     DeltaKind `json:"kind"`
	Text     string    `json:"text"`
	// For toolOutput.
	CallID CallID `json:"callId,omitzero"`
	// Rises by one within a turn. A client that falls far behind misses some.
	Seq int `json:"seq"`
}

// Partial is what has streamed since the last entry, for a client that joins late.
type Partial struct {
	Text      string `json:"text,omitzero"`
	Reasoning string `json:"reasoning,omitzero"`
	// The last delta that it includes.
	Seq int `json:"seq"`
}

// RetryingParams are the params of turn/retrying.
type RetryingParams struct {
	ThreadID ThreadID `json:"threadId"`
	TurnID   TurnID   `json:"turnId"`
	Attempt  int      `json:"attempt"`
	WaitMs   int64    `json:"waitMs"`
	Reason   string   `json:"reason"`
}

// TurnStatus says how a turn ended.
type TurnStatus string

// The turn statuses.
const (
	StatusCompleted TurnStatus = "completed"
	StatusFailed    TurnStatus = "failed"
	StatusCancelled TurnStatus = "cancelled"
)

// FailureCode says why a turn failed.
type FailureCode string

// The failure codes.
const (
	FailProvider      FailureCode = "provider"               // The model is not set up, or its provider failed.
	FailConfig        FailureCode = "config"                 // A configuration file is wrong.
	FailStorage       FailureCode = "storage"                // The store could not be read or written.
	FailToolDispatch  FailureCode = "tool_dispatch"          // agent-lsp itself failed while running the turn.
	FailInterrupted   FailureCode = "interrupted"            // The server stopped or died between effects.
	FailEffectUnknown FailureCode = "effect_outcome_unknown" // The server died while a tool ran.
	FailStepLimit     FailureCode = "step_limit"
	FailCostLimit     FailureCode = "cost_limit"
	FailRepeatLimit   FailureCode = "repeat_limit"  // The model kept repeating a call that fails.
	FailContextLimit  FailureCode = "context_limit" // The request cannot be made to fit the window.
	FailOutputLimit   FailureCode = "output_limit"  // The model's reply kept running past its length limit.
)

// Failure says why a turn failed and what to do next.
type Failure struct {
	Code    FailureCode `json:"code"`
	Message string      `json:"message"`
}

func (f *Failure) Error() string { return f.Message }

// TurnEnd is a turn's outcome.
type TurnEnd struct {
	Status  TurnStatus `json:"status"`
	Failure *Failure   `json:"failure,omitzero"`
	Usage   Usage      `json:"usage"`
}

// CompletedParams are the params of turn/completed.
type CompletedParams struct {
	ThreadID ThreadID `json:"threadId"`
	TurnID   TurnID   `json:"turnId"`
	TurnEnd
}
