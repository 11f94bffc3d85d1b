---@meta
-- The parts of the wire contract that the plugin reads. See docs/protocol.md.

---@class agent.Usage
---@field inputTokens integer
---@field outputTokens integer
---@field cacheReadTokens? integer
---@field cacheWriteTokens? integer
---@field cost? number

---@class agent.Thread
---@field id string
---@field title string
---@field status 'idle'|'running'|'waiting'|'interrupted'
---@field model string
---@field mode string
---@field effort? string
---@field archived boolean
---@field updatedAt integer
---@field unread boolean
---@field branch integer
---@field parentId? string
---@field rootId? string
---@field queued? agent.Queued[]
---@field todos? { text: string, status: string }[]
---@field usage agent.Usage
---@field contextTokens integer
---@field contextWindow integer

---@class agent.Queued
---@field id string
---@field text string
---@field steer? boolean
---@field source string

---@class agent.Part
---@field type 'text'|'file'|'selection'|'image'
---@field text? string
---@field path? string
---@field startLine? integer
---@field endLine? integer

---@class agent.ToolCall
---@field id string
---@field name string
---@field title string
---@field path? string

---@class agent.ToolResult
---@field callId string
---@field status 'completed'|'failed'|'rejected'|'cancelled'|'unknown'
---@field diff? string
---@field changeCount? integer
---@field artifactId? string
---@field threadId? string

---@class agent.Entry
---@field id string
---@field seq integer
---@field parentId? string
---@field kind string
---@field turnId? string
---@field text? string
---@field attachments? agent.Part[]
---@field source? string
---@field steered? boolean
---@field reasoning? string
---@field call? agent.ToolCall
---@field result? agent.ToolResult
---@field compaction? { trigger: string, tokensBefore: integer, tokensAfter: integer }
---@field settings? { model?: string, mode?: string, effort?: string }
---@field end? { status: string, failure?: { message: string }, usage: agent.Usage }

---@class agent.Delta
---@field turnId string
---@field kind 'text'|'reasoning'|'toolOutput'
---@field text string
---@field callId? string
---@field seq integer

---@class agent.Rule
---@field id? string
---@field tool string
---@field pattern string
---@field match 'exact'|'prefix'
---@field deny? boolean
---@field scope? string

---@class agent.Approval
---@field id string
---@field threadId string
---@field agentId? string
---@field agentTitle? string
---@field callId string
---@field kind 'tool'|'question'|'plan'
---@field tool string
---@field title string
---@field why? string
---@field detail? string
---@field choices? string[]
---@field risk 'low'|'medium'|'high'
---@field diff? string
---@field edit? { path: string, before?: string, after: string }
---@field rules? agent.Rule[]
---@field revision integer

---@class agent.FileEvent
---@field uri string
---@field path string
---@field kind 'created'|'modified'|'deleted'

---@class agent.Hunk
---@field id string
---@field newStart integer
---@field oldLines string[]
---@field newLines string[]

---@class agent.FileDiff
---@field path string
---@field kind 'created'|'modified'|'deleted'
---@field hunks? agent.Hunk[]
---@field note? string

---@class agent.PlanFile
---@field path string
---@field action 'restore'|'delete'
---@field status 'noop'|'ok'|'merged'|'held'|'conflict'|'unrestorable'
---@field reason? string
---@field diff? string
---@field current? string
---@field target? string
---@field applied? boolean

---@class agent.Plan
---@field planId string
---@field files agent.PlanFile[]
---@field untracked string[]
---@field conversation boolean
---@field prompt? string
---@field attachments? agent.Part[]

---@class agent.Checkpoint
---@field id string
---@field kind 'turn'|'task'|'named'
---@field label string
---@field time integer
---@field turnId? string
---@field files integer

---@class agent.Status
---@field version string
---@field logPath string
---@field storePath string
---@field configFiles string[]
---@field model string
---@field mode string
---@field configProblem? string
---@field modelProblem? string
---@field sandboxProblem? string
---@field untrusted? { hash: string, files: string[], settings: string[] }
