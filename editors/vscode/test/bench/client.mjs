// Another client of the folder's server, which makes history faster than clicks could.

import { spawn } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { test as base, expect } from '../editor.mjs';
import { say } from '../model.mjs';

export const section = [
  '## A heading',
  'Some prose with **bold**, `code` and a path, src/app/main.go:12, that runs on for long enough to wrap in the view.',
  '- one item\n- another item',
  '```go\nfunc sum(xs []int) (n int) {\n\tfor _, x := range xs {\n\t\tn += x // add\n\t}\n\treturn n\n}\n```\n\n',
].join('\n\n');

class Client {
  constructor(connection, model) {
    Object.assign(this, { connection, model, call: connection.sendRequest });
  }

  async createThread(title) {
    return (await this.call('thread/create', { title, mode: 'full' })).thread.id;
  }

  async turn(threadId, text, ...replies) {
    await this.model.script(...replies);
    const ended = new Promise((resolve) => this.connection.onNotification('turn/completed', resolve));
    await this.call('turn/start', { threadId, input: [{ type: 'text', text }] });
    expect((await ended).status).toBe('completed');
  }

  /** Makes a thread of so many messages. */
  async fill(title, messages) {
    const threadId = await this.createThread('Filling');
    for (let turn = 1; turn <= messages / 2; turn++) {
      if (turn % 50 === 0) {
        await this.call('thread/clear', { threadId });
        await this.model.control('/reset', {});
      }
      await this.turn(threadId, `Question ${turn}`, say(`Answer ${turn}.\n\n${section}`));
    }
    // The view shows this title once it has caught up.
    await this.call('thread/update', { threadId, title });
    return threadId;
  }
}

export const test = base.extend({
  client: async ({ editor: { session } }, use) => {
    const child = spawn(process.env.AGENT_LSP_TEST_BINARY, [], { env: { ...session.env, ANTHROPIC_API_KEY: 'dummy' } });
    const connection = createMessageConnection(child.stdout, child.stdin);
    connection.listen();
    const rootUri = pathToFileURL(session.folder).href;
    await connection.sendRequest('initialize', {
      processId: null,
      rootUri,
      capabilities: { experimental: { agent: {} } },
    });
    await connection.sendNotification('initialized', {});
    await use(new Client(connection, session.model));
    child.stdin.end();
  },
});

export { expect };
