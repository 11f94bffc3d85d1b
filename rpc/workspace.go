package rpc

// Methods on the workspace and its server.
const (
	// Reports the set-up as this client would use it.
	WorkspaceStatus Request[Empty, Status] = "workspace/status"
	// Trusts the project's configuration with exactly this content.
	WorkspaceTrust Request[TrustParams, Empty] = "workspace/trust"
	// Finds files whose path matches a query, best first, for completion.
	WorkspaceFiles Request[FilesParams, FilesResult] = "workspace/files"
	// Lists the known models.
	ModelList Request[Empty, ModelListResult] = "model/list"
	// Lists the slash commands that the user and the project define.
	CommandList Request[Empty, CommandListResult] = "command/list"
	// Lists background commands.
	JobList Request[JobListParams, JobListResult] = "job/list"
	// Stops a background command with its children.
	JobStop Request[JobParams, Empty] = "job/stop"
	// Lists MCP servers and their states.
	MCPList Request[Empty, MCPListResult] = "mcp/list"
	// Sets further MCP servers for the turns that this client starts. They are never stored.
	MCPSet Request[MCPSetParams, Empty] = "mcp/set"
	// Checks that the store is consistent.
	StoreCheck Request[Empty, CheckResult] = "store/check"
	// Drops file history past its age limit or quota, and content that nothing refers to.
	StoreGC Request[Empty, GCResult] = "store/gc"

	// An MCP server's state changed.
	MCPUpdated Notification[MCPListResult] = "mcp/updated"
)

// Status describes a client's set-up.
type Status struct {
	Root    string `json:"root"`
	Version string `json:"version"`
	// The owner process, its store and its log file.
	PID       int    `json:"pid"`
	StorePath string `json:"storePath"`
	LogPath   string `json:"logPath"`
	// How many the owner has. An idle owner's count stays level.
	Goroutines int `json:"goroutines"`
	// The configuration files that were read.
	ConfigFiles []string `json:"configFiles"`
	// What new threads start with.
	Model string `json:"model"`
	Mode  Mode   `json:"mode"`
	// Each is absent when all is well, and otherwise names the cause and the remedy.
	ConfigProblem  string `json:"configProblem,omitzero"`
	ModelProblem   string `json:"modelProblem,omitzero"`
	SandboxProblem string `json:"sandboxProblem,omitzero"`
	// Project settings that wait for workspace/trust.
	Untrusted *Untrusted `json:"untrusted,omitzero"`
}

// Untrusted describes project settings that are ignored until trusted.
type Untrusted struct {
	Hash  string   `json:"hash"`
	Files []string `json:"files"`
	// What trusting would allow, one line each.
	Settings []string `json:"settings"`
}

// TrustParams are the params of workspace/trust.
type TrustParams struct {
	Hash string `json:"hash"`
}

// FilesParams are the params of workspace/files.
type FilesParams struct {
	Query string `json:"query"`
	// 50 by default, at most 1,000.
	Limit int `json:"limit,omitzero"`
}

// FilesResult lists paths.
type FilesResult struct {
	Paths []string `json:"paths"`
}

// Model describes a model.
type Model struct {
	// provider/model.
	ID        string `json:"id"`
	Name      string `json:"name"`
	Window    int    `json:"window"`
	MaxOutput int    `json:"maxOutput"`
	// US dollars per million tokens.
	InputPrice      float64 `json:"inputPrice,omitzero"`
	OutputPrice     float64 `json:"outputPrice,omitzero"`
	CacheReadPrice  float64 `json:"cacheReadPrice,omitzero"`
	CacheWritePrice float64 `json:"cacheWritePrice,omitzero"`
	// The reasoning efforts that it takes.
	Efforts []string `json:"efforts,omitzero"`
	Images  bool     `json:"images"`
	// This client has what its provider needs.
	Available bool `json:"available"`
}

// ModelListResult lists models, the available ones first.
type ModelListResult struct {
	Models  []Model `json:"models"`
	Default string  `json:"default,omitzero"`
}

// Command is a slash command.
type Command struct {
	// Without the slash.
	Name         string `json:"name"`
	Description  string `json:"description"`
	ArgumentHint string `json:"argumentHint,omitzero"`
}

// CommandListResult lists slash commands.
type CommandListResult struct {
	Commands []Command `json:"commands"`
}

// Job is a background command.
type Job struct {
	ID       string   `json:"id"`
	ThreadID ThreadID `json:"threadId"`
	Command  string   `json:"command"`
	Running  bool     `json:"running"`
	ExitCode int      `json:"exitCode"`
}

// JobListParams are the params of job/list.
type JobListParams struct {
	ThreadID ThreadID `json:"threadId,omitzero"`
}

// JobListResult lists jobs.
type JobListResult struct {
	Jobs []Job `json:"jobs"`
}

// JobParams names a job.
type JobParams struct {
	JobID string `json:"jobId"`
}

// MCPState says how a connection to an MCP server stands.
type MCPState string

// The MCP states.
const (
	MCPConnecting MCPState = "connecting"
	MCPReady      MCPState = "ready"
	MCPFailed     MCPState = "failed"
)

// MCPServer is one MCP server's state.
type MCPServer struct {
	Name  string   `json:"name"`
	State MCPState `json:"state"`
	// Its tools, as the model sees them.
	Tools []string `json:"tools"`
	// Why it failed, or which tools were left out and why.
	Problems []string `json:"problems,omitzero"`
}

// MCPListResult lists MCP servers.
type MCPListResult struct {
	Servers []MCPServer `json:"servers"`
}

// MCPConfig says how to reach an MCP server: by command or by url.
type MCPConfig struct {
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
}

// MCPSetParams are the params of mcp/set.
type MCPSetParams struct {
	Servers map[string]MCPConfig `json:"servers"`
}

// CheckResult reports a consistency check.
type CheckResult struct {
	Threads  int      `json:"threads"`
	Entries  int      `json:"entries"`
	Problems []string `json:"problems"`
}

// GCResult reports a collection.
type GCResult struct {
	Changes    int   `json:"changes"`
	Blobs      int   `json:"blobs"`
	FreedBytes int64 `json:"freedBytes"`
	StoreBytes int64 `json:"storeBytes"`
}
