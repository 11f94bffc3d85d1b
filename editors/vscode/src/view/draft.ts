// The message that is being written, and its way to the server.

import { effect, signal } from '@preact/signals';
import { codeOf } from '../bridge';
import type * as rpc from '../protocol';
import { attempt, call, fail, problem, shared, vscode } from './host';
import { active, createThread } from './state';

export const draft = signal(vscode.getState()?.draft ?? '');
export const attachments = signal(vscode.getState()?.attachments ?? []);

/** Keeps the draft across a reload of the window. Pasted images are left out: they would be copied on every key. */
export function keepDraft(): void {
  effect(() => vscode.setState({ draft: draft.value, attachments: attachments.value.filter(({ data }) => !data) }));
}

/** Adds to the draft, and never replaces what the user has typed. */
export function compose(text: string | undefined, parts: rpc.Part[]): void {
  draft.value = [draft.value, text].filter(Boolean).join('\n\n');
  const all = [...attachments.value, ...parts];
  attachments.value = [...new Map(all.map((part) => [JSON.stringify(part), part])).values()];
}

// In base64, this still fits one request to the server.
const maxImageMiB = 32;

export function attachImages(event: Event, data: DataTransfer | null): void {
  const images = [...(data?.files ?? [])].filter(({ type }) => type.startsWith('image/'));
  if (images.length === 0) return;
  event.preventDefault();
  const held = attachments.value.reduce((bytes, { data = '' }) => bytes + (data.length * 3) / 4, 0);
  if (images.reduce((bytes, { size }) => bytes + size, held) > maxImageMiB << 20) {
    problem.value = `A message holds at most ${maxImageMiB} MiB of images. Attach fewer or smaller ones.`;
  } else {
    attempt(Promise.all(images.map(readImage)).then((parts) => compose(undefined, parts)));
  }
}

/** Reads a pasted or dropped image. The server checks it. */
function readImage(file: File): Promise<rpc.Part> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ type: 'image', mimeType: file.type, data: (reader.result as string).split(',')[1] });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read: attach it again`));
    reader.readAsDataURL(file);
  });
}

export function inputOf(text: string, parts: rpc.Part[]): rpc.Part[] {
  return text.trim() ? [{ type: 'text', text: text.trim() }, ...parts] : parts;
}

export type WhileActive = 'turn/steer' | 'turn/queue';

let sent: Promise<unknown> = Promise.resolve();

/** Sends input after any that is still on its way. What cannot be sent returns to the draft. */
export function send(input: rpc.Part[], whileActive: WhileActive = 'turn/queue'): void {
  problem.value = '';
  // The user may turn to another thread before this input's turn comes.
  const threadId = shared.threadId.value;
  const method = active.value ? whileActive : 'turn/start';
  sent = sent.then(() =>
    deliver(threadId, method, input).catch((error: unknown) => {
      compose(
        input.find(({ type }) => type === 'text')?.text,
        input.filter(({ type }) => type !== 'text'),
      );
      fail(error);
    }),
  );
}

async function deliver(to: rpc.ThreadID, method: WhileActive | 'turn/start', input: rpc.Part[]): Promise<void> {
  const threadId = to || shared.threadId.value || (await createThread());
  try {
    await call(method, { threadId, input });
  } catch (error) {
    // A turn began or ended meanwhile. Queued input runs in either case.
    if (codeOf(error) !== 'turn_active' && codeOf(error) !== 'no_active_turn') throw error;
    await call('turn/queue', { threadId, input });
  }
}
