package rpc

// What the server says to an editor about its files.
const (
	// Asks the client to save a buffer that the server has just edited.
	WorkspaceSave Request[SaveParams, Empty] = "workspace/save"
	// Asks the client for its diagnostics.
	WorkspaceDiagnostics Request[URIsParams, DiagnosticsResult] = "workspace/diagnostics"
	// Asks the client to bring these documents up to date, through document sync, before it answers.
	WorkspaceRefresh Request[URIsParams, Empty] = "workspace/refresh"

	// A tool, a command or a rewind changed files. Reload the buffers that have no unsaved text.
	WorkspaceDidEdit Notification[DidEditParams] = "workspace/didEdit"
)

// ChangeKind says what happened to a path.
type ChangeKind string

// The change kinds.
const (
	Created  ChangeKind = "created"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)

// FileEvent is one changed path.
type FileEvent struct {
	URI  string     `json:"uri"`
	Path string     `json:"path"`
	Kind ChangeKind `json:"kind"`
}

// DidEditParams are the params of workspace/didEdit.
type DidEditParams struct {
	ThreadID ThreadID    `json:"threadId,omitzero"`
	TurnID   TurnID      `json:"turnId,omitzero"`
	Changes  []FileEvent `json:"changes"`
}

// SaveParams are the params of workspace/save.
type SaveParams struct {
	URI string `json:"uri"`
}

// URIsParams names documents; with none, all of them.
type URIsParams struct {
	URIs []string `json:"uris,omitzero"`
}

// DiagnosticsResult lists an editor's diagnostics.
type DiagnosticsResult struct {
	Diagnostics []Diagnostic `json:"diagnostics"`
}

// Diagnostic is one problem that an editor shows.
type Diagnostic struct {
	URI string `json:"uri"`
	// Counted from 1.
	Line   int `json:"line"`
	Column int `json:"column,omitzero"`
	// As in LSP: 1 is an error, 2 a warning, 3 information, 4 a hint.
	Severity int    `json:"severity"`
	Message  string `json:"message"`
	Source   string `json:"source,omitzero"`
}
