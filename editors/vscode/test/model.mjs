import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** The scripted model, through its control API. */
export class Model {
  static async start() {
    const child = spawn(process.env.AGENT_LSP_FAKEMODEL, { env: {}, stdio: ['pipe', 'pipe', 'inherit'] });
    const [url] = await once(createInterface(child.stdout), 'line');
    return Object.assign(new Model(), { child, url });
  }

  async control(path, body) {
    const response = await fetch(this.url + path, body && { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  script(...replies) {
    return this.control('/script', replies);
  }

  release(gate) {
    return this.control('/release', { gate });
  }

  /** The nth request since the test began, once it has come. `said` is the text of all its messages. */
  async request(n) {
    const request = (await this.control(`/requests?wait=${n}`))[n - 1];
    return { ...request, said: request.messages.map(({ text }) => text).join('\n') };
  }

  stop() {
    this.child.stdin.end();
  }
}

export const say = (text, more) => ({ text, ...more });
export const use = (name, args, more) => ({ calls: [{ name, args }], ...more });
export const edit = (path, old_text, new_text) => use('edit_file', { path, old_text, new_text });
