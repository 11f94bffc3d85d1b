import { batch, signal, type Signal } from '@preact/signals';
import { codeOf, type ServerEvent } from '../bridge';
import type * as rpc from '../protocol';
import { attempt, call, onEvent, shared, showThread } from './host';

const pageSize = 40;
// Past this many, a reader who is at the end loses the oldest entries, to be paged in again.
const maxEntries = 400;
// A running command shows the end of its output. The result has the rest.
const maxLiveOutput = 8000;

/** Whether the user wrote an entry. Jobs and other agents send input too. */
export function isOwn({ kind, source = 'user' }: rpc.Entry): boolean {
  return kind === 'user' && source === 'user';
}

/** The newest part of one thread, kept up to date from the server's notifications. */
export class Conversation {
  readonly thread = signal<rpc.Thread | undefined>(undefined);
  readonly entries = signal<rpc.Entry[]>([]);
  readonly hasMore = signal(false);
  readonly unreadable = signal(0);
  /** What has streamed since the last entry. */
  readonly text = signal('');
  readonly reasoning = signal('');
  readonly retrying = signal<rpc.RetryingParams | undefined>(undefined);
  /** The sub-agent that each call started. */
  readonly agents = signal<Record<rpc.CallID, rpc.ThreadID>>({});
  /** Whether the reader is at the end. */
  following = true;

  readonly close: () => void;
  private readonly outputs = new Map<rpc.CallID, Signal<string>>();
  private lastDelta?: { turnId?: rpc.TurnID; seq: number };
  /** Notifications that arrive during a read, which may or may not include them. */
  private held?: ServerEvent[];
  private paging = false;

  constructor(readonly id: rpc.ThreadID) {
    this.close = onEvent((event) => this.receive(event));
    this.reload();
  }

  outputOf(callId: rpc.CallID): Signal<string> {
    const output = this.outputs.get(callId) ?? signal('');
    this.outputs.set(callId, output);
    return output;
  }

  async loadOlder(): Promise<void> {
    const first = this.entries.value[0];
    if (!first || !this.hasMore.value || this.paging) return;
    this.paging = true;
    try {
      const page = await call('thread/read', { threadId: this.id, before: first.id, limit: pageSize });
      if (this.entries.value[0] !== first) return;
      batch(() => {
        this.entries.value = [...page.entries, ...this.entries.value];
        this.hasMore.value = page.hasMore;
        this.unreadable.value += page.unreadable ?? 0;
      });
    } finally {
      this.paging = false;
    }
  }

  private reload(): void {
    this.held = [];
    attempt(this.read());
  }

  private async read(): Promise<void> {
    try {
      const page = await call('thread/read', { threadId: this.id, limit: pageSize });
      batch(() => this.show(page));
      if (page.thread.turnId) {
        (await call('thread/list', { parentId: this.id })).threads.forEach((child) => this.adopt(child));
      }
    } catch (error) {
      this.held = undefined;
      if (codeOf(error) !== 'thread_not_found' && codeOf(error) !== 'thread_deleted') throw error;
      if (shared.threadId.value === this.id) showThread('');
    }
  }

  private show({ thread, entries, hasMore, unreadable = 0, partial }: rpc.ThreadReadResult): void {
    this.thread.value = thread;
    this.entries.value = entries;
    this.hasMore.value = hasMore;
    this.unreadable.value = unreadable;
    this.text.value = partial?.text ?? '';
    this.reasoning.value = partial?.reasoning ?? '';
    this.lastDelta = partial && { turnId: thread.turnId, seq: partial.seq };

    const held = this.held ?? [];
    this.held = undefined;
    const included = held.findLastIndex(
      (event) => event.method === 'thread/entry' && event.params.entry.id === thread.leafId,
    );
    for (const event of held.slice(included + 1)) this.receive(event);
  }

  private receive(event: ServerEvent): void {
    if (this.held) {
      this.held.push(event);
    } else if (event.method === 'thread/updated') {
      this.update(event.params.thread);
    } else if ('threadId' in event.params && event.params.threadId === this.id) {
      if (event.method === 'thread/entry') this.append(event.params.entry);
      if (event.method === 'turn/delta') this.stream(event.params);
      if (event.method === 'turn/retrying') this.dropStream(event.params);
    }
  }

  private update(thread: rpc.Thread): void {
    if (thread.parentId === this.id) this.adopt(thread);
    if (thread.id !== this.id) return;
    if (thread.branch !== this.thread.value?.branch) this.reload();
    else this.thread.value = thread;
  }

  private adopt({ id, callId }: rpc.Thread): void {
    if (callId && !this.agents.value[callId]) this.agents.value = { ...this.agents.value, [callId]: id };
  }

  private append(entry: rpc.Entry): void {
    const entries = this.entries.value;
    const known = entries.some(({ id }) => id === entry.id);
    if (!known && entry.parentId !== entries.at(-1)?.id) return this.reload();
    if (entry.kind === 'assistant' || entry.kind === 'toolCall' || entry.kind === 'turnEnd') this.dropStream();
    if (entry.result) this.outputs.delete(entry.result.callId);
    if (known) return;
    const trim = this.following && entries.length >= maxEntries;
    this.entries.value = [...(trim ? entries.slice(-maxEntries / 2) : entries), entry];
    if (trim) this.hasMore.value = true;
  }

  private stream(delta: rpc.Delta): void {
    const last = this.lastDelta?.turnId === delta.turnId ? this.lastDelta.seq : undefined;
    if (last !== undefined && delta.seq <= last) return;
    if (last !== undefined && delta.seq > last + 1 && delta.kind !== 'toolOutput') return this.reload();
    this.lastDelta = delta;
    this.retrying.value = undefined;
    if (delta.kind === 'text') this.text.value += delta.text;
    if (delta.kind === 'reasoning') this.reasoning.value += delta.text;
    if (delta.callId) {
      const output = this.outputOf(delta.callId);
      output.value = (output.value + delta.text).slice(-maxLiveOutput);
    }
  }

  private dropStream(retrying?: rpc.RetryingParams): void {
    this.text.value = '';
    this.reasoning.value = '';
    this.retrying.value = retrying;
  }
}
