// The thread in the chat, the draft for it, and the set-up around it.

import { computed, effect, signal, untracked } from '@preact/signals';
import { codeOf } from '../bridge';
import type * as rpc from '../protocol';
import { Conversation } from './conversation';
import { ask, attempt, call, onEvent, problem, shared, vscode } from './host';

export const conversation = signal<Conversation | undefined>(undefined);
export const thread = computed(() => conversation.value?.thread.value);
export const active = computed(() => thread.value?.status === 'running' || thread.value?.status === 'waiting');
export const status = signal<rpc.Status | undefined>(undefined);

export const draft = signal(vscode.getState()?.draft ?? '');
export const attachments = signal(vscode.getState()?.attachments ?? []);

type Settings = Pick<rpc.ThreadCreateParams, 'model' | 'mode' | 'effort'>;

/** What was chosen for the next thread. A model carries over to later threads, and a mode does not. */
const chosen = signal<Settings>({});
export const settings = computed<Settings>(
  () => thread.value ?? { model: status.value?.model, ...chosen.value, mode: chosen.value.mode ?? status.value?.mode },
);

export function follow(): void {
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
  onEvent(
    ({ method, params }) => method === 'turn/completed' && params.threadId === shared.threadId.value && refreshStatus(),
  );

  const unread = computed(() => (thread.value?.unread && shared.visible.value ? thread.value.id : ''));
  effect(() => {
    if (unread.value) attempt(call('thread/update', { threadId: unread.value, unread: false }));
  });
  // Pasted images are left out: they would be copied on every key.
  effect(() => vscode.setState({ draft: draft.value, attachments: attachments.value.filter(({ data }) => !data) }));
}

export function refreshStatus(): void {
  attempt(call('workspace/status', {}).then((result) => (status.value = result)));
}

export function choose(change: Settings): void {
  const threadId = shared.threadId.value;
  if (threadId) attempt(call('thread/update', { threadId, ...change }));
  if (!threadId || !change.mode) chosen.value = { ...chosen.value, ...change };
}

/** Adds to the draft, and never replaces what the user has typed. */
export function compose(text: string | undefined, parts: rpc.Part[]): void {
  draft.value = [draft.value, text].filter(Boolean).join('\n\n');
  const all = [...attachments.value, ...parts];
  attachments.value = [...new Map(all.map((part) => [JSON.stringify(part), part])).values()];
}

let sent: Promise<unknown> = Promise.resolve();

/** Sends input after any that is still on its way. What cannot be sent returns to the draft. */
export function send(input: rpc.Part[], whileActive: 'turn/steer' | 'turn/queue' = 'turn/queue'): void {
  problem.value = '';
  sent = sent.then(() =>
    deliver(input, whileActive).catch((error: Error) => {
      compose(
        input.find(({ type }) => type === 'text')?.text,
        input.filter(({ type }) => type !== 'text'),
      );
      attempt(Promise.reject(error));
    }),
  );
}

async function deliver(input: rpc.Part[], whileActive: 'turn/steer' | 'turn/queue'): Promise<void> {
  let threadId = shared.threadId.value;
  if (!threadId) {
    threadId = (await call('thread/create', chosen.value)).thread.id;
    await ask('showThread', { threadId });
    chosen.value = { ...chosen.value, mode: undefined };
  }
  try {
    await call(active.value ? whileActive : 'turn/start', { threadId, input });
  } catch (error) {
    // A turn began or ended meanwhile. Queued input runs in either case.
    if (codeOf(error) !== 'turn_active' && codeOf(error) !== 'no_active_turn') throw error;
    await call('turn/queue', { threadId, input });
  }
}

export function inputOf(text: string, parts: rpc.Part[]): rpc.Part[] {
  return text.trim() ? [{ type: 'text', text: text.trim() }, ...parts] : parts;
}

export function stop(): void {
  attempt(call('turn/cancel', { threadId: shared.threadId.value }));
}
