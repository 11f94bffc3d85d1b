// What the extension host and the chat view say to each other. The view calls
// the server through the host, and asks the host for what only VS Code can do.

import type * as rpc from './protocol';

export type Method = keyof rpc.Requests;
export type Params<M extends Method> = rpc.Requests[M]['params'];
export type Result<M extends Method> = rpc.Requests[M]['result'];

/** A notification from the server. */
export type ServerEvent = {
  [M in keyof rpc.Notifications]: { method: M; params: rpc.Notifications[M] };
}[keyof rpc.Notifications];

/** A failed request. Only the server's own failures have a code. */
export class CallError extends Error {
  constructor(
    message: string,
    readonly code?: rpc.ErrorCode,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): rpc.ErrorCode | undefined {
  return error instanceof CallError ? error.code : undefined;
}

export type Connection =
  | { phase: 'untrusted' | 'noFolder' | 'starting' }
  | { phase: 'failed'; reason: string }
  | { phase: 'ready'; epoch: number }; // The epoch is new whenever the server is.

export type ChangedFile = Omit<rpc.FileDiff, 'diff' | 'hunks'>;

/** A file's two contents, by hash. An absent side is empty. */
export interface Comparison {
  path: string;
  before?: string;
  after?: string;
}

/** A rewind to show before it is applied. */
export interface Preview {
  title: string;
  /** The label of the button that applies it. */
  verb: string;
  params: rpc.PlanParams;
}

/** Whether a rewind changes the file without being forced to. */
export function reverts({ status }: rpc.PlanFile): boolean {
  return status === 'ok' || status === 'merged';
}

/** What the host knows and the view draws. */
export interface Shared {
  connection: Connection;
  /** The current folder's name, when the window has several. */
  folder: string;
  threadId: string;
  visible: boolean;
  approvals: rpc.Approval[];
  review: ChangedFile[];
  /** The active editor's selection, or else its file. */
  editor: rpc.Part | null;
  /** Rises when a file is saved, since the configuration may have changed. */
  saves: number;
}

/** What the view asks of the host. */
export interface HostActions {
  ready: null;
  focused: boolean;
  run: { command: ViewCommand };
  showThread: { threadId: string };
  openFile: { path: string; line?: number };
  openArtifact: { threadId: string; artifactId: string };
  openApproval: { approvalId: string };
  openDiffs: { title: string; files: Comparison[] };
  openReview: { path?: string };
  keep: { path?: string };
  revert: { path?: string };
}

/** The commands, after `agentLsp.`, that the view may run. */
export type ViewCommand =
  | 'export'
  | 'fork'
  | 'manageTrust'
  | 'mcp'
  | 'openFolder'
  | 'restart'
  | 'rules'
  | 'selectFolder'
  | 'setUp'
  | 'showLog'
  | 'threads.focus';

/** What the host asks of the view. */
export type ViewAction =
  | { action: 'focus' }
  | { action: 'focusApproval' }
  | { action: 'compose'; attachments: rpc.Part[] }
  | { action: 'send'; input: rpc.Part[] }
  | ({ action: 'preview' } & Preview)
  | { action: 'rewound'; result: rpc.ApplyResult };

export type FromView = { id: number } & (
  { method: Method; params: unknown } | { action: keyof HostActions; params: unknown }
);

/** These travel in batches, in order. */
export type ToView =
  | { shared: Partial<Shared> }
  | { event: ServerEvent }
  | { id: number; result?: unknown; error?: { message: string; code?: rpc.ErrorCode } }
  | ViewAction;
