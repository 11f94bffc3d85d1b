// Package config reads settings from the user's file, the project's file and a
// client's environment.
package config

// Config is the settings in force for one client. It is never changed once loaded.
type Config struct {
	Model       string               `toml:"model"`       // provider/model; empty chooses by the keys that are set
	SmallModel  string               `toml:"small_model"` // For titles; empty chooses one of the same provider
	Mode        string               `toml:"mode"`
	Effort      string               `toml:"effort"`
	AutoTitle   bool                 `toml:"auto_title"`
	Providers   map[string]Provider  `toml:"providers"`
	Models      map[string]Model     `toml:"models"` // By provider/model
	Limits      Limits               `toml:"limits"`
	Permissions Permissions          `toml:"permissions"`
	Checkpoints Checkpoints          `toml:"checkpoints"`
	Sandbox     Sandbox              `toml:"sandbox"`
	MCP         map[string]MCPServer `toml:"mcp_servers"`

	Env       Env        `toml:"-"`
	Client    string     `toml:"-"` // Tells a client that adds MCP servers from others with the same Env
	Files     []string   `toml:"-"` // The files that were read
	Untrusted *Untrusted `toml:"-"` // Project settings that were left out
}

// Provider overrides where a provider is reached and how its key is found.
type Provider struct {
	BaseURL       string `toml:"base_url"`
	APIKeyCommand string `toml:"api_key_command"`
	StallSeconds  int    `toml:"stall_seconds"`
}

// Model overrides or adds a catalogue entry. Prices are US dollars per million tokens.
type Model struct {
	Window      int     `toml:"window"`
	MaxOutput   int     `toml:"max_output"`
	InputPrice  float64 `toml:"input_price"`
	OutputPrice float64 `toml:"output_price"`
}

// Limits bound a turn. Zero means no limit for cost, messages and approval time.
type Limits struct {
	Steps           int     `toml:"steps"`
	Cost            float64 `toml:"cost"`
	ContextMessages int     `toml:"context_messages"`
	ApprovalSeconds int     `toml:"approval_seconds"`
	AgentDepth      int     `toml:"agent_depth"`
	Agents          int     `toml:"agents"` // Sub-agents at work under one root
}

// Permissions are rules in the text form that ParseRule reads.
type Permissions struct {
	Allow []string `toml:"allow"`
	Deny  []string `toml:"deny"`
}

// Checkpoints bound file history.
type Checkpoints struct {
	MaxAgeDays int `toml:"max_age_days"`
	QuotaMB    int `toml:"quota_mb"`
}

// Sandbox adjusts what confined commands can reach. Paths are absolute or start with ~/.
type Sandbox struct {
	Hide []string `toml:"hide"`
}

// MCPServer says how to reach an MCP server: by command or by URL.
type MCPServer struct {
	Command string            `toml:"command"`
	Args    []string          `toml:"args"`
	Env     map[string]string `toml:"env"`
	URL     string            `toml:"url"`
	Headers map[string]string `toml:"headers"`
}

// Untrusted describes project settings that wait for the user's trust.
type Untrusted struct {
	Hash     string
	Files    []string
	Settings []string
}

// Default returns the settings that hold when nothing is configured.
func Default(env Env) *Config {
	return &Config{
		Mode:        "ask",
		AutoTitle:   true,
		Limits:      Limits{Steps: 500, AgentDepth: 2, Agents: 8},
		Checkpoints: Checkpoints{MaxAgeDays: 30, QuotaMB: 2048},
		Env:         env,
	}
}
