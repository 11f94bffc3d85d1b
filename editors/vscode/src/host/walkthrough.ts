import type { Folders } from './folders';
import type { Provider } from './provider';
import { coalesce, setContext } from './ui';

/** Ticks the walkthrough's steps when they are done, however the user did them. */
export function registerWalkthrough(folders: Folders, provider: Provider): void {
  let connected = false;
  const check = coalesce(0, async () => {
    const server = folders.current?.server;
    if (connected) return;
    connected =
      server?.connection.phase === 'ready'
        ? !(await server.call('workspace/status', {})).modelProblem
        : Object.keys(await provider.environment()).length > 0;
    setContext('connected', connected);
  });
  folders.onDidChange(check);
  provider.onDidChange(check);
  folders.onEvent(({ event: { method, params } }) => {
    if (method === 'turn/completed' && params.status === 'completed') setContext('answered', true);
  });
}
