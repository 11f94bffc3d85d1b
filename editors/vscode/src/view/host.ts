// The view's end of the bridge.

import { batch, signal, type Signal } from '@preact/signals';
import { CallError, messageOf } from '../bridge';
import type {
  FromView,
  HostActions,
  Method,
  Params,
  Result,
  ServerEvent,
  Shared,
  ToView,
  ViewAction,
  ViewCommand,
} from '../bridge';
import type * as rpc from '../protocol';
import { sentence } from '../wording';

/** What outlives a reload of the window. */
interface Saved {
  draft: string;
  attachments: rpc.Part[];
}

declare function acquireVsCodeApi(): {
  postMessage(message: FromView): void;
  getState(): Saved | undefined;
  setState(state: Saved): void;
};

export const vscode = acquireVsCodeApi();

export const shared: { [K in keyof Shared]: Signal<Shared[K]> } = {
  connection: signal({ phase: 'starting' }),
  folder: signal(''),
  threadId: signal(''),
  visible: signal(true),
  approvals: signal([]),
  review: signal([]),
  editor: signal(null),
  saves: signal(0),
};

/** The last failure, shown above the composer. */
export const problem = signal('');

export function fail(error: unknown): void {
  problem.value = sentence(messageOf(error));
}

/** Runs work that nobody awaits, and shows its failure. */
export function attempt(work: Promise<unknown>): void {
  work.catch(fail);
}

const waiting = new Map<number, { resolve: (result: never) => void; reject: (error: Error) => void }>();
let lastId = 0;

function request<R>(message: FromView): Promise<R> {
  vscode.postMessage(message);
  return new Promise((resolve, reject) => waiting.set(message.id, { resolve, reject }));
}

export function call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
  return request({ id: ++lastId, method, params });
}

export function tell<A extends keyof HostActions>(action: A, params: HostActions[A]): void {
  attempt(request({ id: ++lastId, action, params }));
}

export function run(command: ViewCommand): void {
  tell('run', { command });
}

/** Turns to a thread without waiting for the host, so that the next key already goes there. */
export function showThread(threadId: rpc.ThreadID): void {
  shared.threadId.value = threadId;
  tell('showThread', { threadId });
}

const listeners = new Set<(event: ServerEvent) => void>();

/** Listens to the server until the returned function is called. */
export function onEvent(listener: (event: ServerEvent) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function connect(act: (action: ViewAction) => void): void {
  const receive = (message: ToView): void => {
    if ('event' in message) {
      for (const listener of listeners) listener(message.event);
    } else if ('shared' in message) {
      for (const [key, value] of Object.entries(message.shared)) share(shared[key as keyof Shared], value);
    } else if ('action' in message) {
      // After the batch, so that the action meets the state that came with it.
      queueMicrotask(() => act(message));
    } else {
      const { id, result, error } = message;
      if (error) waiting.get(id)?.reject(new CallError(error.message, error.code));
      else waiting.get(id)?.resolve(result as never);
      waiting.delete(id);
    }
  };
  addEventListener('message', ({ data, origin }: MessageEvent<ToView[]>) => {
    if (origin === window.origin) batch(() => data.forEach(receive));
  });
  tell('ready', null);
}

/** Each message brings new objects, and only a real change may wake what depends on them. */
function share(target: Signal<unknown>, value: unknown): void {
  if (JSON.stringify(target.peek()) !== JSON.stringify(value)) target.value = value;
}
