// The thread in the chat, and the set-up around it.

import { computed, effect, signal, untracked } from '@preact/signals';
import type * as rpc from '../protocol';
import { Conversation } from './conversation';
import { focusComposer } from './focus';
import { attempt, call, onEvent, problem, shared, showThread } from './host';

export const conversation = signal<Conversation | undefined>(undefined);
export const thread = computed(() => conversation.value?.thread.value);
export const active = computed(() => thread.value?.status === 'running' || thread.value?.status === 'waiting');
export const status = signal<rpc.Status | undefined>(undefined);

type Settings = Pick<rpc.ThreadCreateParams, 'model' | 'mode' | 'effort'>;

/** What was chosen for the next thread. A model carries over to later threads, and a mode does not. */
const chosen = signal<Settings>({});
export const settings = computed<Settings>(
  () => thread.value ?? { model: status.value?.model, ...chosen.value, mode: chosen.value.mode ?? status.value?.mode },
);

export function followThread(): void {
  effect(() => {
    const id = shared.threadId.value;
    const next = shared.connection.value.phase === 'ready' && id ? untracked(() => new Conversation(id)) : undefined;
    conversation.value = next;
    problem.value = '';
    return next?.close;
  });
  effect(() => {
    shared.saves.valueOf();
    if (shared.connection.value.phase === 'ready' && shared.visible.value) refreshStatus();
  });
  // Another program may have changed the configuration.
  addEventListener('focus', () => shared.connection.value.phase === 'ready' && refreshStatus());
  onEvent(
    ({ method, params }) => method === 'turn/completed' && params.threadId === shared.threadId.value && refreshStatus(),
  );

  // A new default, such as that of a provider just connected, replaces the model that carried over.
  const defaultModel = computed(() => status.value?.model);
  defaultModel.subscribe(() => (chosen.value = { mode: chosen.peek().mode }));

  const unread = computed(() => (thread.value?.unread && shared.visible.value ? thread.value.id : ''));
  effect(() => {
    if (unread.value) attempt(call('thread/update', { threadId: unread.value, unread: false }));
  });
}

export function refreshStatus(): void {
  attempt(call('workspace/status', {}).then((result) => (status.value = result)));
}

export function choose(change: Settings): void {
  const threadId = shared.threadId.value;
  if (threadId) attempt(call('thread/update', { threadId, ...change }));
  if (!threadId || !change.mode) chosen.value = { ...chosen.value, ...change };
}

/** Creates the thread that the chat has been standing in for, and shows it. */
export async function createThread(): Promise<rpc.ThreadID> {
  const { id } = (await call('thread/create', chosen.value)).thread;
  showThread(id);
  chosen.value = { ...chosen.value, mode: undefined };
  return id;
}

export function resume(): void {
  attempt(call('turn/resume', { threadId: shared.threadId.value }));
  focusComposer();
}

export const compacting = signal(false);

export function reduceContext(method: 'thread/compact' | 'thread/clear'): void {
  compacting.value = method === 'thread/compact';
  attempt(call(method, { threadId: shared.threadId.value }).finally(() => (compacting.value = false)));
}

export function stop(): void {
  attempt(call('turn/cancel', { threadId: shared.threadId.value }));
}
