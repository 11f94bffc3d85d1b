// Code generated from rpc/ by `make generate`. DO NOT EDIT.

/** Requests from the client. */
export interface Requests {
  /** Creates a thread. */
  "thread/create": { params: ThreadCreateParams; result: ThreadResult };
  /** Lists threads, the most recently used first. */
  "thread/list": { params: ThreadListParams; result: ThreadListResult };
  /** Reads a page of the current branch, oldest entry first. The default is the newest page. */
  "thread/read": { params: ThreadReadParams; result: ThreadReadResult };
  /** Changes the fields that are given. A new mode or model applies from the running turn's next step. */
  "thread/update": { params: ThreadUpdateParams; result: ThreadResult };
  /** Starts a new thread from this one's history. Files are left alone. */
  "thread/fork": { params: ThreadForkParams; result: ThreadResult };
  /** Deletes a thread with its sub-agents. Its forks stay whole. */
  "thread/delete": { params: ThreadParams; result: Empty };
  /** Folds older turns into a summary, and answers when that is done. */
  "thread/compact": { params: ThreadParams; result: Empty };
  /** Empties the model's context and keeps the history. */
  "thread/clear": { params: ThreadParams; result: Empty };
  /** Shows what fills the model's window. */
  "thread/context": { params: ThreadParams; result: ContextResult };
  /** Lists the branches that rewinds and retries have made, the current one first. */
  "thread/branches": { params: ThreadParams; result: BranchesResult };
  /** Returns to a branch. Files are left alone. */
  "thread/switch": { params: ThreadSwitchParams; result: ThreadResult };
  /** Replaces the todo list. */
  "thread/setTodos": { params: SetTodosParams; result: ThreadResult };
  /** Writes a thread to a file, with secrets redacted and private files left out. */
  "thread/export": { params: ExportParams; result: ExportResult };
  /** Reads an archive written by thread/export. */
  "thread/import": { params: ImportParams; result: ImportResult };
  /** Pages through a long tool output. */
  "artifact/read": { params: ArtifactReadParams; result: ArtifactReadResult };
  /** Starts a turn, and answers as soon as it is durable. Its first notifications may precede the answer. */
  "turn/start": { params: InputParams; result: TurnResult };
  /** Adds input to the running turn at its next step. */
  "turn/steer": { params: InputParams; result: QueueResult };
  /** Adds input that starts a turn when the running one completes, or at once if none runs. */
  "turn/queue": { params: InputParams; result: QueueResult };
  /** Replaces the text of input that is still waiting. Its attachments stay. */
  "queue/edit": { params: QueueEditParams; result: Empty };
  /** Removes input that is still waiting. */
  "queue/withdraw": { params: QueueParams; result: Empty };
  /** Stops the active turn with its commands and sub-agents, and answers once they have stopped. */
  "turn/cancel": { params: ThreadParams; result: Empty };
  /** Continues a turn that was interrupted, failed or cancelled, from its last finished step. With none, starts queued input. */
  "turn/resume": { params: ThreadParams; result: TurnResult };
  /** Runs a turn again. Files are left alone. */
  "turn/retry": { params: RetryParams; result: TurnResult };
  /** Lists pending approvals, the riskiest first and then the oldest. */
  "approval/list": { params: ApprovalListParams; result: ApprovalListResult };
  /** Decides an approval. The first decision wins, and continues its turn, after a restart too. */
  "approval/resolve": { params: ResolveParams; result: Receipt };
  /** Lists the rules in force: the workspace's, the configuration's and, if named, a thread's. */
  "rule/list": { params: RuleListParams; result: RuleListResult };
  /** Removes a remembered rule. */
  "rule/revoke": { params: RuleRevokeParams; result: Empty };
  /** Names the workspace's present state. */
  "checkpoint/create": { params: CheckpointCreateParams; result: CheckpointCreateResult };
  /** Lists checkpoints, newest first: a thread's turns, or without one the workspace's named checkpoints and finished tasks. */
  "checkpoint/list": { params: CheckpointListParams; result: CheckpointListResult };
  /** Shows changes as they were recorded: a turn's, a thread's, or everyone's between two checkpoints. */
  "checkpoint/diff": { params: DiffParams; result: DiffResult };
  /** Says who changed a path, newest first. */
  "checkpoint/history": { params: HistoryParams; result: HistoryResult };
  /** Reports the store's size and what is not captured. */
  "checkpoint/usage": { params: Empty; result: UsageResult };
  /** Reads content by a hash from a diff, a plan, an approval or an image. */
  "content/read": { params: ContentParams; result: ContentResult };
  /** Shows the changes that are still in the files and not yet kept, placed in today's text, unsaved buffers included. */
  "review/list": { params: ReviewParams; result: DiffResult };
  /** Takes changes off the review list. A rewind still reaches them. To revert some, give their hunks to rewind/plan. */
  "review/keep": { params: ReviewParams; result: Empty };
  /** Previews a rewind. It changes nothing. */
  "rewind/plan": { params: PlanParams; result: Plan };
  /** Applies a previewed rewind. Repeating it returns the first answer. */
  "rewind/apply": { params: ApplyParams; result: ApplyResult };
  /** Lists the rewinds that were applied, newest first. */
  "rewind/list": { params: RewindListParams; result: RewindListResult };
  /** Reports the set-up as this client would use it. */
  "workspace/status": { params: Empty; result: Status };
  /** Trusts the project's configuration with exactly this content. */
  "workspace/trust": { params: TrustParams; result: Empty };
  /** Finds files whose path matches a query, best first, for completion. */
  "workspace/files": { params: FilesParams; result: FilesResult };
  /** Lists the known models. */
  "model/list": { params: Empty; result: ModelListResult };
  /** Lists the slash commands that the user and the project define. */
  "command/list": { params: Empty; result: CommandListResult };
  /** Lists background commands. */
  "job/list": { params: JobListParams; result: JobListResult };
  /** Stops a background command with its children. */
  "job/stop": { params: JobParams; result: Empty };
  /** Lists MCP servers and their states. */
  "mcp/list": { params: Empty; result: MCPListResult };
  /** Sets further MCP servers for the turns that this client starts. They are never stored. */
  "mcp/set": { params: MCPSetParams; result: Empty };
  /** Checks that the store is consistent. */
  "store/check": { params: Empty; result: CheckResult };
  /** Drops file history past its age limit or quota, and content that nothing refers to. */
  "store/gc": { params: Empty; result: GCResult };
}

/** Requests from the server. */
export interface ServerRequests {
  /** Asks the client to save a buffer that the server has just edited. */
  "workspace/save": { params: SaveParams; result: Empty };
  /** Asks the client for its diagnostics. */
  "workspace/diagnostics": { params: URIsParams; result: DiagnosticsResult };
  /** Asks the client to bring these documents up to date, through document sync, before it answers. */
  "workspace/refresh": { params: URIsParams; result: Empty };
}

/** Notifications from the server. */
export interface Notifications {
  /** A durable entry was appended. If its parent is not the last entry shown, read the thread again. */
  "thread/entry": EntryParams;
  /** A thread was created or its fields changed. If its branch changed, read it again. */
  "thread/updated": ThreadResult;
  /** A thread was deleted. */
  "thread/deleted": ThreadParams;
  /** Streamed output. It is not stored: the entry that follows replaces it. */
  "turn/delta": Delta;
  /** The model request failed and will be sent again. Drop what was streamed since the last entry. */
  "turn/retrying": RetryingParams;
  /** A turn ended. */
  "turn/completed": CompletedParams;
  /** A call waits for a decision. */
  "approval/requested": ApprovalParams;
  /** An approval ended, whoever ended it. */
  "approval/resolved": ApprovalParams;
  /** An MCP server's state changed. */
  "mcp/updated": MCPListResult;
  /** A tool, a command or a rewind changed files. Reload the buffers that have no unsaved text. */
  "workspace/didEdit": DidEditParams;
}

/** Action is what a rewind does to a path. */
export type Action = "restore" | "delete";

/** ApplyParams are the params of rewind/apply. */
export interface ApplyParams {
  planId: string;
  /** Held or conflicting paths to revert anyway. */
  force?: string[];
}

/** ApplyResult reports a rewind. */
export interface ApplyResult {
  rewindId: string;
  files: PlanFile[];
}

/** Approval is a durable request for the user's decision. */
export interface Approval {
  id: ApprovalID;
  /** The root thread, whose queue holds it, and that thread's turn. */
  threadId: ThreadID;
  turnId: TurnID;
  /** The sub-agent that asks, and its title. */
  agentId?: ThreadID;
  agentTitle?: string;
  callId: CallID;
  kind: ApprovalKind;
  tool: string;
  title: string;
  /** Why this needs a decision, naming the part that no rule covers. */
  why?: string;
  /** The whole command, URL, arguments, question or plan. */
  detail?: string;
  /** Suggested answers to a question. */
  choices?: string[];
  risk: Risk;
  readOnly: boolean;
  destructive: boolean;
  openWorld: boolean;
  /** The paths or hosts that it touches. */
  resources?: string[];
  /** Identifies exactly what would run. */
  argumentHash: string;
  /** For an edit: a unified diff, and both texts by hash. */
  diff?: string;
  edit?: EditView;
  /** What remember would save. Empty when this kind of call always asks. */
  rules?: Rule[];
  status: ApprovalStatus;
  revision: number;
  createdAt: number;
  /** The reason for a rejection, or the answer to a question. */
  reason?: string;
}

/** ApprovalID names an approval. */
export type ApprovalID = string;

/** ApprovalKind says what is being asked. */
export type ApprovalKind = "tool" | "question" | "plan";

/** ApprovalListParams are the params of approval/list. */
export interface ApprovalListParams {
  threadId?: ThreadID;
  cursor?: string;
  /** 100 by default, at most 1,000. */
  limit?: number;
}

/** ApprovalListResult is a page of approvals. */
export interface ApprovalListResult {
  approvals: Approval[];
  nextCursor?: string;
}

/** ApprovalParams carries one approval. */
export interface ApprovalParams {
  approval: Approval;
}

/** ApprovalStatus says whether and how an approval ended. */
export type ApprovalStatus = "pending" | "approved" | "rejected" | "cancelled" | "timedOut" | "failed";

/** ArtifactReadParams are the params of artifact/read. */
export interface ArtifactReadParams {
  threadId: ThreadID;
  artifactId: string;
  /** In bytes. The limit is 64 KiB by default, at most 4 MiB. */
  offset?: number;
  limit?: number;
}

/** ArtifactReadResult is a page of an artifact. */
export interface ArtifactReadResult {
  text: string;
  size: number;
  /** Absent at the end. */
  nextOffset?: number;
}

/** AuthorKind says who made a change. */
export type AuthorKind = "user" | "tool" | "command" | "rewind";

/** Branch is one line of a thread's history. */
export interface Branch {
  leafId: EntryID;
  current: boolean;
  /** The start of its last prompt. */
  title: string;
  entries: number;
  updatedAt: number;
}

/** BranchesResult lists branches. */
export interface BranchesResult {
  branches: Branch[];
}

/** CallID names a tool call. It is the id of its toolCall entry. */
export type CallID = EntryID;

/** CallStatus says how a call ended. */
export type CallStatus = "completed" | "failed" | "rejected" | "cancelled" | "unknown";

/** ChangeKind says what happened to a path. */
export type ChangeKind = "created" | "modified" | "deleted";

/** CheckResult reports a consistency check. */
export interface CheckResult {
  threads: number;
  entries: number;
  problems: string[];
}

/** Checkpoint is a position in the workspace's change log. */
export interface Checkpoint {
  id: string;
  kind: CheckpointKind;
  /** For a turn, the start of its prompt. */
  label: string;
  time: number;
  threadId?: ThreadID;
  turnId?: TurnID;
  /** For a turn, how many files it changed. */
  files: number;
}

/** CheckpointCreateParams are the params of checkpoint/create. */
export interface CheckpointCreateParams {
  label?: string;
}

/** CheckpointCreateResult names a checkpoint. */
export interface CheckpointCreateResult {
  checkpointId: string;
  /** Nothing has changed, so this is the previous checkpoint. */
  skipped: boolean;
}

/** CheckpointKind says what made a checkpoint. */
export type CheckpointKind = "turn" | "task" | "named";

/** CheckpointListParams are the params of checkpoint/list. */
export interface CheckpointListParams {
  threadId?: ThreadID;
  cursor?: string;
  /** 100 by default, at most 1,000. */
  limit?: number;
}

/** CheckpointListResult is a page of checkpoints. */
export interface CheckpointListResult {
  checkpoints: Checkpoint[];
  nextCursor?: string;
}

/** ClientCapabilities is what a client that knows these methods sends as capabilities.experimental.agent. */
export interface ClientCapabilities {
  /** The client answers workspace/save. */
  save?: boolean;
  /** The client answers workspace/diagnostics. */
  diagnostics?: boolean;
  /** The client learns of its buffers only by asking, and answers workspace/refresh. */
  refresh?: boolean;
}

/** Command is a slash command. */
export interface Command {
  /** Without the slash. */
  name: string;
  description: string;
  argumentHint?: string;
}

/** CommandListResult lists slash commands. */
export interface CommandListResult {
  commands: Command[];
}

/** Compaction records a reduction of the model's context. It deletes nothing. */
export interface Compaction {
  trigger: CompactionTrigger;
  tokensBefore: number;
  tokensAfter: number;
  /** The seq of the first entry that the model still sees. */
  firstKept: number;
  /** Long tool output before this seq is shortened. */
  trimBefore?: number;
}

/** CompactionTrigger says why the context was reduced. */
export type CompactionTrigger = "auto" | "manual" | "overflow" | "clear";

/** CompletedParams are the params of turn/completed. */
export interface CompletedParams {
  threadId: ThreadID;
  turnId: TurnID;
  status: TurnStatus;
  failure?: Failure;
  usage: Usage;
}

/** ContentParams are the params of content/read. */
export interface ContentParams {
  hash: string;
}

/** ContentResult is stored content. */
export interface ContentResult {
  /** The content, if it is text. */
  text: string;
  /** Otherwise the content in base64. */
  data?: string;
}

/** ContextPart is one kind of content in the window. */
export interface ContextPart {
  name: string;
  tokens: number;
}

/** ContextResult is a breakdown of the model's window. */
export interface ContextResult {
  window: number;
  tokens: number;
  messages: number;
  parts: ContextPart[];
  /** The rolling summary of the turns that were folded. */
  summary?: string;
  usage: Usage;
}

/** Cursor is an entry's id or its seq. */
export type Cursor = string | number;

/** Decision answers an approval. */
export type Decision = "approve" | "reject";

/** Delta is a batch of streamed output. */
export interface Delta {
  threadId: ThreadID;
  turnId: TurnID;
  kind: DeltaKind;
  text: string;
  /** For toolOutput. */
  callId?: CallID;
  /** Rises by one within a turn. A client that falls far behind misses some. */
  seq: number;
}

/** DeltaKind says what is streaming. */
export type DeltaKind = "text" | "reasoning" | "toolOutput";

/** Diagnostic is one problem that an editor shows. */
export interface Diagnostic {
  uri: string;
  /** Counted from 1. */
  line: number;
  column?: number;
  /** As in LSP: 1 is an error, 2 a warning, 3 information, 4 a hint. */
  severity: number;
  message: string;
  source?: string;
}

/** DiagnosticsResult lists an editor's diagnostics. */
export interface DiagnosticsResult {
  diagnostics: Diagnostic[];
}

/** DidEditParams are the params of workspace/didEdit. */
export interface DidEditParams {
  threadId?: ThreadID;
  turnId?: TurnID;
  changes: FileEvent[];
}

/** DiffParams are the params of checkpoint/diff. Give threadId or from. */
export interface DiffParams {
  threadId?: ThreadID;
  /** That turn alone. */
  turnId?: TurnID;
  /** Checkpoint ids. Without to, the present. */
  from?: string;
  to?: string;
  /** Files or folders to keep to. */
  paths?: string[];
}

/** DiffResult lists changed files, by path. */
export interface DiffResult {
  files: FileDiff[];
}

/** EditView names a file's text before and after an edit, for content/read. */
export interface EditView {
  path: string;
  /** Absent for a new file. */
  before?: string;
  after: string;
}

/** Empty stands for no params, or for a result that says nothing. */
export type Empty = Record<string, never>;

/** Entry is one immutable record of a thread. */
export interface Entry {
  id: EntryID;
  /** Rises along a branch, with gaps. */
  seq: number;
  parentId?: EntryID;
  /** The number of entries before it on its branch. */
  depth: number;
  /** SHA-256 of the stored record. */
  hash?: string;
  kind: EntryKind;
  turnId?: TurnID;
  time: number;
  text?: string;
  /** The input's parts other than text. Images carry a hash in place of data. */
  attachments?: Part[];
  source?: Source;
  /** The input joined a turn that was already running. */
  steered?: boolean;
  reasoning?: string;
  call?: ToolCall;
  result?: ToolResult;
  compaction?: Compaction;
  settings?: Settings;
  end?: TurnEnd;
}

/** EntryID names an entry. */
export type EntryID = string;

/** EntryKind says what an entry records. Clients skip kinds that they do not know. */
export type EntryKind = "user" | "assistant" | "toolCall" | "toolResult" | "compaction" | "settings" | "note" | "warning" | "retry" | "turnEnd";

/** EntryParams are the params of thread/entry. */
export interface EntryParams {
  threadId: ThreadID;
  entry: Entry;
}

/** ErrorCode is the stable data.code of an error response. */
export type ErrorCode = "invalid_params" | "thread_not_found" | "thread_deleted" | "turn_not_found" | "turn_active" | "no_active_turn" | "request_conflict" | "approval_not_found" | "approval_resolved" | "stale_revision" | "stale_cursor" | "stale_plan" | "checkpoint_not_found" | "not_found" | "needs_consent" | "too_large" | "schema_mismatch" | "build_mismatch" | "config" | "provider" | "corrupt" | "storage" | "cancelled" | "internal";

/** ErrorData is the data member of an error response. */
export interface ErrorData {
  code: ErrorCode;
}

/** ExportFormat is the form of an export. */
export type ExportFormat = "markdown" | "archive";

/** ExportParams are the params of thread/export. */
export interface ExportParams {
  threadId: ThreadID;
  format?: ExportFormat;
  /** An absolute path to write. Without it, Markdown is returned as text. */
  path?: string;
}

/** ExportResult reports an export. */
export interface ExportResult {
  text?: string;
  entries: number;
  redactions: number;
}

/** Failure says why a turn failed and what to do next. */
export interface Failure {
  code: FailureCode;
  message: string;
}

/** FailureCode says why a turn failed. */
export type FailureCode = "provider" | "config" | "storage" | "tool_dispatch" | "interrupted" | "effect_outcome_unknown" | "step_limit" | "cost_limit" | "repeat_limit" | "context_limit" | "output_limit";

/** FileDiff is one file's change. */
export interface FileDiff {
  path: string;
  kind: ChangeKind;
  /** Hashes for content/read; absent where there was no file. */
  before?: string;
  after?: string;
  /** A unified diff. */
  diff?: string;
  hunks?: Hunk[];
  added: number;
  removed: number;
  /** Why there is no diff, or what else changed: a binary file, a link, a mode, a folder. */
  note?: string;
}

/** FileEvent is one changed path. */
export interface FileEvent {
  uri: string;
  path: string;
  kind: ChangeKind;
}

/** FileStatus says whether a path can be reverted. */
export type FileStatus = "noop" | "ok" | "merged" | "held" | "conflict" | "unrestorable";

/** FilesParams are the params of workspace/files. */
export interface FilesParams {
  query: string;
  /** 50 by default, at most 1,000. */
  limit?: number;
}

/** FilesResult lists paths. */
export interface FilesResult {
  paths: string[];
}

/** ForkPosition says where a fork's history ends. */
export type ForkPosition = "at" | "before";

/** GCResult reports a collection. */
export interface GCResult {
  changes: number;
  blobs: number;
  freedBytes: number;
  storeBytes: number;
}

/** HistoryParams are the params of checkpoint/history. */
export interface HistoryParams {
  path: string;
  /** 100 by default, at most 1,000. */
  limit?: number;
}

/** HistoryResult lists a path's changes. */
export interface HistoryResult {
  changes: PathChange[];
}

/** Hunk is one run of changed lines, without context. */
export interface Hunk {
  /** Stays the same while other parts of the file change. */
  id: string;
  /** Counted from 1. On a side with no lines, the line that follows the gap. */
  oldStart: number;
  newStart: number;
  /** Without line ends. */
  oldLines: string[];
  newLines: string[];
}

/** ImportClass says how an archive relates to the thread that is here. */
export type ImportClass = "new" | "identical" | "fast-forward" | "stale" | "diverged";

/** ImportParams are the params of thread/import. */
export interface ImportParams {
  /** The archive's absolute path. */
  path: string;
  /** Consent to import a stale or diverged archive. */
  force?: boolean;
}

/** ImportResult reports an import. */
export interface ImportResult {
  class: ImportClass;
  thread: Thread;
}

/** InputParams carry input for a thread. */
export interface InputParams {
  threadId: ThreadID;
  input: Part[];
  requestId?: string;
}

/** Job is a background command. */
export interface Job {
  id: string;
  threadId: ThreadID;
  command: string;
  running: boolean;
  exitCode: number;
}

/** JobListParams are the params of job/list. */
export interface JobListParams {
  threadId?: ThreadID;
}

/** JobListResult lists jobs. */
export interface JobListResult {
  jobs: Job[];
}

/** JobParams names a job. */
export interface JobParams {
  jobId: string;
}

/** MCPConfig says how to reach an MCP server: by command or by url. */
export interface MCPConfig {
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
}

/** MCPListResult lists MCP servers. */
export interface MCPListResult {
  servers: MCPServer[];
}

/** MCPServer is one MCP server's state. */
export interface MCPServer {
  name: string;
  state: MCPState;
  /** Its tools, as the model sees them. */
  tools: string[];
  /** Why it failed, or which tools were left out and why. */
  problems?: string[];
}

/** MCPSetParams are the params of mcp/set. */
export interface MCPSetParams {
  servers: Record<string, MCPConfig>;
}

/** MCPState says how a connection to an MCP server stands. */
export type MCPState = "connecting" | "ready" | "failed";

/** Mode says what runs without approval. */
export type Mode = "plan" | "ask" | "auto" | "full";

/** Model describes a model. */
export interface Model {
  /** provider/model. */
  id: string;
  name: string;
  window: number;
  maxOutput: number;
  /** US dollars per million tokens. */
  inputPrice?: number;
  outputPrice?: number;
  cacheReadPrice?: number;
  cacheWritePrice?: number;
  /** The reasoning efforts that it takes. */
  efforts?: string[];
  images: boolean;
  /** This client has what its provider needs. */
  available: boolean;
}

/** ModelListResult lists models, the available ones first. */
export interface ModelListResult {
  models: Model[];
  default?: string;
}

/** NotCaptured is a file or folder that is left out of checkpoints. */
export interface NotCaptured {
  path: string;
  reason: string;
}

/** Part is one piece of a user's input. */
export interface Part {
  type: PartType;
  text?: string;
  path?: string;
  /** Counted from 1, both included. */
  startLine?: number;
  endLine?: number;
  mimeType?: string;
  /** Base64. */
  data?: string;
  /** For content/read. */
  hash?: string;
}

/** PartType says what a part of the input is. */
export type PartType = "text" | "file" | "selection" | "image";

/** Partial is what has streamed since the last entry, for a client that joins late. */
export interface Partial {
  text?: string;
  reasoning?: string;
  /** The last delta that it includes. */
  seq: number;
}

/** PathChange is one recorded change of a path. */
export interface PathChange {
  kind: ChangeKind;
  author: AuthorKind;
  uncertain?: boolean;
  threadId?: ThreadID;
  turnId?: TurnID;
  /** What the call was. */
  title?: string;
  time: number;
  before?: string;
  after?: string;
}

/** Plan previews a rewind. */
export interface Plan {
  planId: string;
  /** Deletions first, then by path. */
  files: PlanFile[];
  /** What happened that no rewind reaches, one sentence each. */
  untracked: string[];
  /** Whether the conversation moves too. */
  conversation: boolean;
  /** The message that is taken back, to edit and send again. */
  prompt?: string;
  attachments?: Part[];
}

/** PlanFile is one path of a rewind. */
export interface PlanFile {
  path: string;
  action: Action;
  status: FileStatus;
  reason?: string;
  /** From today's content to what the rewind would write, forced if need be. */
  diff?: string;
  /** Those two contents, for content/read. */
  current?: string;
  target?: string;
  /** In the result of rewind/apply: the path was changed. */
  applied?: boolean;
}

/** PlanParams are the params of rewind/plan. Give threadId, checkpointId or rewindId. */
export interface PlanParams {
  threadId?: ThreadID;
  /** Back to just before this turn. It may be left out for files alone, and then means the whole thread. */
  turnId?: TurnID;
  /** Revert everyone's changes since this checkpoint, given by id or label. */
  checkpointId?: string;
  /** Undo this rewind. */
  rewindId?: string;
  /** By default both, but files when only, paths or hunks is given. */
  scope?: RewindScope;
  /** That turn's files alone. */
  only?: boolean;
  /** Files or folders to keep to. */
  paths?: string[];
  /** Ids from review/list with the same threadId, turnId and only. A file with no hunks goes along if paths names it. */
  hunks?: string[];
}

/** QueueEditParams are the params of queue/edit. */
export interface QueueEditParams {
  threadId: ThreadID;
  queueId: string;
  text: string;
}

/** QueueParams names waiting input. */
export interface QueueParams {
  threadId: ThreadID;
  queueId: string;
}

/** QueueResult acknowledges steered or queued input. */
export interface QueueResult {
  /** Absent when the input started a turn at once. */
  queueId?: string;
  /** The turn that it joins or started. */
  turnId?: TurnID;
  replayed: boolean;
}

/** Queued is input that waits. */
export interface Queued {
  id: string;
  text: string;
  /** How many files, selections and images go with it. */
  attachments?: number;
  /** It joins the running turn; otherwise it starts its own. */
  steer?: boolean;
  source: Source;
}

/** Receipt acknowledges a decision. */
export interface Receipt {
  approval: Approval;
  replayed: boolean;
}

/** ResolveParams are the params of approval/resolve. */
export interface ResolveParams {
  approvalId: ApprovalID;
  decision: Decision;
  decisionId?: string;
  /** Refuse the decision unless the approval is still at this revision. */
  revision?: number;
  /** Passed to the model. */
  reason?: string;
  /** The answer to a question. */
  answer?: string;
  /** Also save the offered rules, to allow or deny as decided, in this scope. */
  remember?: RuleScope;
  /** Which of the offered rules to save. Exact by default. */
  match?: RuleMatch;
  /** The mode that follows an accepted plan. ask by default. */
  mode?: Mode;
}

/** RetryFrom says where a retry starts. */
export type RetryFrom = "message" | "step";

/** RetryParams are the params of turn/retry. */
export interface RetryParams {
  threadId: ThreadID;
  /** By default, the last turn. */
  turnId?: TurnID;
  from?: RetryFrom;
  requestId?: string;
}

/** RetryingParams are the params of turn/retrying. */
export interface RetryingParams {
  threadId: ThreadID;
  turnId: TurnID;
  attempt: number;
  waitMs: number;
  reason: string;
}

/** ReviewParams select changes to review, as the same fields of rewind/plan do. */
export interface ReviewParams {
  threadId: ThreadID;
  /** From this turn on. By default, the whole thread. */
  turnId?: TurnID;
  /** That turn alone. */
  only?: boolean;
  paths?: string[];
  /** Hunk ids. */
  hunks?: string[];
}

/** Rewind is a rewind that was applied. */
export interface Rewind {
  id: string;
  threadId?: ThreadID;
  time: number;
  /** How many files it changed, and whether it moved the conversation. */
  files: number;
  conversation: boolean;
  /** The rewind that this one undid. */
  undoes?: string;
}

/** RewindListParams are the params of rewind/list. */
export interface RewindListParams {
  threadId?: ThreadID;
  /** 20 by default, at most 1,000. */
  limit?: number;
}

/** RewindListResult lists rewinds. */
export interface RewindListResult {
  rewinds: Rewind[];
}

/** RewindScope says what a rewind takes back. */
export type RewindScope = "both" | "files" | "conversation";

/** Risk ranks a call. */
export type Risk = "low" | "medium" | "high";

/** Rule allows or denies calls without asking. Deny beats allow. */
export interface Rule {
  id?: string;
  tool: string;
  /** A command, path or host. Empty matches every call of the tool. */
  pattern: string;
  match: RuleMatch;
  deny?: boolean;
  scope?: RuleScope;
  threadId?: ThreadID;
}

/** RuleListParams are the params of rule/list. */
export interface RuleListParams {
  threadId?: ThreadID;
}

/** RuleListResult lists rules. */
export interface RuleListResult {
  rules: Rule[];
}

/** RuleMatch says how a rule's pattern is compared. */
export type RuleMatch = "exact" | "prefix";

/** RuleRevokeParams are the params of rule/revoke. */
export interface RuleRevokeParams {
  ruleId: string;
}

/** RuleScope says where a rule holds. */
export type RuleScope = "thread" | "workspace" | "config" | boolean;

/** SaveParams are the params of workspace/save. */
export interface SaveParams {
  uri: string;
}

/** ServerCapabilities is announced as capabilities.experimental.agent. */
export interface ServerCapabilities {
  version: number;
}

/** SetTodosParams are the params of thread/setTodos. */
export interface SetTodosParams {
  threadId: ThreadID;
  todos: Todo[];
  /** The todosRevision that this list replaces. */
  revision: number;
}

/** Settings holds the settings that changed. */
export interface Settings {
  model?: string;
  mode?: Mode;
  effort?: string;
  /** The names of the tools on offer. */
  tools?: string[];
}

/** Source says where input came from. */
export type Source = "user" | "parent" | "job" | "task";

/** Status describes a client's set-up. */
export interface Status {
  root: string;
  version: string;
  /** The owner process, its store and its log file. */
  pid: number;
  storePath: string;
  logPath: string;
  /** How many the owner has. An idle owner's count stays level. */
  goroutines: number;
  /** The configuration files that were read. */
  configFiles: string[];
  /** What new threads start with. */
  model: string;
  mode: Mode;
  /** Each is absent when all is well, and otherwise names the cause and the remedy. */
  configProblem?: string;
  modelProblem?: string;
  sandboxProblem?: string;
  /** Project settings that wait for workspace/trust. */
  untrusted?: Untrusted;
}

/** Thread is a conversation's current state. */
export interface Thread {
  id: ThreadID;
  title: string;
  status: ThreadStatus;
  /** provider/model. Empty until a provider is configured. */
  model: string;
  mode: Mode;
  /** The reasoning effort, where it was set for this thread. */
  effort?: string;
  archived: boolean;
  createdAt: number;
  updatedAt: number;
  /** A turn has ended since a client last marked the thread read. */
  unread: boolean;
  /** The active turn. */
  turnId?: TurnID;
  /** The last entry of the current branch. */
  leafId?: EntryID;
  /** Rises whenever the leaf moves other than by appending. */
  branch: number;
  /** For a sub-agent: the thread that started it, and the top of that tree. */
  parentId?: ThreadID;
  rootId?: ThreadID;
  /** For a sub-agent: the parent's call that it works for, or last worked for. */
  callId?: CallID;
  /** For a fork: its source. */
  forkedFrom?: ThreadID;
  /** Input that waits for the next step or turn, oldest first. */
  queued?: Queued[];
  todos?: Todo[];
  todosRevision: number;
  /** The sum over all turns, sub-agents included. */
  usage: Usage;
  /** Tokens in the model's context after the last step, and the size of its window. */
  contextTokens: number;
  contextWindow: number;
}

/** ThreadCreateParams are the params of thread/create. */
export interface ThreadCreateParams {
  requestId?: string;
  title?: string;
  model?: string;
  mode?: Mode;
  effort?: string;
}

/** ThreadForkParams are the params of thread/fork. */
export interface ThreadForkParams {
  threadId: ThreadID;
  /** By default, the last turn that has ended. */
  turnId?: TurnID;
  position?: ForkPosition;
  requestId?: string;
}

/** ThreadID names a thread. */
export type ThreadID = string;

/** ThreadListParams are the params of thread/list. */
export interface ThreadListParams {
  cursor?: string;
  /** 50 by default, at most 1,000. */
  limit?: number;
  /** List the archived threads in place of the others. */
  archived?: boolean;
  /** Text to find in titles and messages, in any letter case. */
  query?: string;
  /** False lists sub-agents too. True by default. */
  rootOnly?: boolean;
  /** List this thread's direct sub-agents alone. */
  parentId?: ThreadID;
}

/** ThreadListResult is a page of threads. */
export interface ThreadListResult {
  threads: Thread[];
  nextCursor?: string;
  /** How many damaged threads were left out of this page. */
  unreadable?: number;
}

/** ThreadParams names one thread. */
export interface ThreadParams {
  threadId: ThreadID;
}

/** ThreadReadParams are the params of thread/read. */
export interface ThreadReadParams {
  threadId: ThreadID;
  /** 200 by default, at most 10,000. */
  limit?: number;
  /** Read the page that ends just before this entry. */
  before?: Cursor;
  /** Read the page that starts just after this entry. */
  since?: Cursor;
}

/** ThreadReadResult is a page of entries. */
export interface ThreadReadResult {
  thread: Thread;
  entries: Entry[];
  /** More entries lie in the direction that was read. */
  hasMore: boolean;
  /** How many damaged entries were left out of this page. */
  unreadable?: number;
  /** What has streamed since the last entry. */
  partial?: Partial;
}

/** ThreadResult carries one thread. */
export interface ThreadResult {
  thread: Thread;
}

/** ThreadStatus says what a thread is doing. */
export type ThreadStatus = "idle" | "running" | "waiting" | "interrupted";

/** ThreadSwitchParams are the params of thread/switch. */
export interface ThreadSwitchParams {
  threadId: ThreadID;
  leafId: EntryID;
}

/** ThreadUpdateParams are the params of thread/update. */
export interface ThreadUpdateParams {
  threadId: ThreadID;
  title?: string;
  archived?: boolean;
  model?: string;
  mode?: Mode;
  effort?: string;
  unread?: boolean;
}

/** Todo is one item of a thread's list. */
export interface Todo {
  text: string;
  status: TodoStatus;
}

/** TodoStatus says how far a todo is. */
export type TodoStatus = "pending" | "in_progress" | "completed";

/** ToolCall is what the model asked for. */
export interface ToolCall {
  id: CallID;
  name: string;
  /** The arguments as the model wrote them: JSON, unless it erred. */
  arguments: string;
  /** One line for people, such as "Edit main.go". */
  title: string;
  kind: ToolKind;
  /** The file that it names. */
  path?: string;
}

/** ToolKind groups tools for display. */
export type ToolKind = "read" | "edit" | "search" | "execute" | "fetch" | "task" | "other";

/** ToolResult is how a call ended. */
export interface ToolResult {
  callId: CallID;
  name: string;
  status: CallStatus;
  /** For a file tool: a unified diff of what it did. */
  diff?: string;
  /** The first 100 files that it changed, and the count of all. */
  changes?: FileEvent[];
  changeCount?: number;
  /** Images that the model was given, by hash. */
  images?: Part[];
  /** The whole output, where text holds only its start and end. */
  artifactId?: string;
  /** The sub-agent that it started or addressed. */
  threadId?: ThreadID;
  /** The background job that it started. */
  jobId?: string;
}

/** TrustParams are the params of workspace/trust. */
export interface TrustParams {
  hash: string;
}

/** TurnEnd is a turn's outcome. */
export interface TurnEnd {
  status: TurnStatus;
  failure?: Failure;
  usage: Usage;
}

/** TurnID names a turn. It is the id of the turn's first entry. */
export type TurnID = EntryID;

/** TurnResult names a turn that has started. */
export interface TurnResult {
  turnId: TurnID;
  /** The requestId was seen before, and nothing new ran. */
  replayed: boolean;
}

/** TurnStatus says how a turn ended. */
export type TurnStatus = "completed" | "failed" | "cancelled";

/** URIsParams names documents; with none, all of them. */
export interface URIsParams {
  uris?: string[];
}

/** Untrusted describes project settings that are ignored until trusted. */
export interface Untrusted {
  hash: string;
  files: string[];
  /** What trusting would allow, one line each. */
  settings: string[];
}

/** Usage counts tokens. Input excludes the two cache figures. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  /** US dollars; absent when the model's price is unknown. */
  cost?: number;
}

/** UsageResult reports what is captured and what that costs. */
export interface UsageResult {
  files: number;
  bytes: number;
  changes: number;
  storeBytes: number;
  quotaBytes: number;
  /** What a command could change beyond a rewind's reach. */
  notCaptured: NotCaptured[];
}
