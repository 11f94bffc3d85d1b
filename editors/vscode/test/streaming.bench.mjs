// Streams 20,000 deltas into a thread of 3,000 messages while the user types,
// and prints the longest task of the page's main thread. In a browser the chat
// shares that thread with VS Code itself, so the figure covers both.

import { spawn } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { expect, test } from './editor.mjs';
import { say } from './model.mjs';

const messages = 3000;
const deltaCount = 20_000;
const section = [
  '## A heading',
  'Some prose with **bold**, `code` and a path, src/app/main.go:12, that runs on for long enough to wrap in the view.',
  '- one item\n- another item',
  '```go\nfunc sum(xs []int) (n int) {\n\tfor _, x := range xs {\n\t\tn += x // add\n\t}\n\treturn n\n}\n```\n\n',
].join('\n\n');
const shapes = {
  Markdown: section,
  'one paragraph': 'words without any break ',
};

/** Another client of the folder's server, which fills the thread faster than clicks could. */
async function connect({ folder, env }) {
  const child = spawn(process.env.AGENT_LSP_TEST_BINARY, [], { env: { ...env, ANTHROPIC_API_KEY: 'dummy' } });
  const client = createMessageConnection(child.stdout, child.stdin);
  client.listen();
  const capabilities = { experimental: { agent: {} } };
  await client.sendRequest('initialize', { processId: null, rootUri: pathToFileURL(folder).href, capabilities });
  await client.sendNotification('initialized', {});
  const turnEnd = () => new Promise((resolve) => client.onNotification('turn/completed', resolve));
  return { call: client.sendRequest, turnEnd, close: () => child.stdin.end() };
}

async function fill(client, model) {
  const threadId = (await client.call('thread/create', { title: 'Filling' })).thread.id;
  for (let turn = 1; turn <= messages / 2; turn++) {
    await model.script(say(`Answer ${turn}.\n\n${section}`));
    const input = [{ type: 'text', text: `Question ${turn}` }];
    const [{ status }] = await Promise.all([client.turnEnd(), client.call('turn/start', { threadId, input })]);
    expect(status).toBe('completed');
    if (turn % 50) continue;
    await client.call('thread/clear', { threadId });
    await model.control('/reset', {});
  }
  // The view shows this title once it has caught up.
  await client.call('thread/update', { threadId, title: 'Long' });
  return threadId;
}

async function measure({ browser, page }, name, work) {
  await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline'] });
  const start = performance.now();
  await work();
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const thread = ({ pid, tid }) => `${pid}/${tid}`;
  const mains = new Set(traceEvents.filter(({ args }) => args?.name === 'CrRendererMain').map(thread));
  const tasks = traceEvents.filter((event) => event.name === 'RunTask' && event.dur && mains.has(thread(event)));
  expect(tasks.length).toBeGreaterThan(0);
  const longest = (field) => Math.round(tasks.reduce((max, task) => Math.max(max, task[field] ?? 0), 0) / 1000);
  const over = tasks.filter(({ dur }) => dur > 50_000).length;
  console.log(
    `${name}: ${seconds} s; longest task ${longest('dur')} ms (${longest('tdur')} ms of CPU); ${over} of ${tasks.length} over 50 ms`,
  );
}

test('the chat while a long thread streams', async ({ editor, session, model }) => {
  test.setTimeout(900_000);
  const client = await connect(session);
  const threadId = await fill(client, model);
  const recent = editor.button(/^Long/);
  await expect(recent).toBeVisible({ timeout: 300_000 });
  await measure(session, 'open the thread', async () => {
    await recent.click();
    await expect(editor.transcript.locator('.reply').first().locator('pre')).toBeAttached();
  });

  for (const [shape, unit] of Object.entries(shapes)) {
    for (const pauseMs of [0, 1]) {
      const deltas = unit
        .repeat((5 * deltaCount) / unit.length + 1)
        .match(/.{5}/gs)
        .slice(0, deltaCount - 1);
      const mark = `end-${shape.length}-${pauseMs}`;
      await client.call('thread/clear', { threadId });
      await model.script({ deltas: [...deltas, ` ${mark}`], pauseMs });
      await editor.composer.fill('Stream');
      let typed = '';
      await measure(session, `${shape}, ${pauseMs ? '1 ms apart' : 'all at once'}`, async () => {
        let streaming = true;
        const drawn = editor.transcript.evaluate(async (transcript, mark) => {
          const end = () =>
            [...transcript.querySelectorAll('.reply[aria-busy=false]')].at(-1).lastChild.lastElementChild;
          while (end()?.className === 'plain' || !end()?.textContent.includes(mark))
            await new Promise(requestAnimationFrame);
        }, mark);
        void drawn.finally(() => (streaming = false));
        await session.page.keyboard.press('Enter');
        for (; streaming; typed += 'x') await session.page.keyboard.press('x', { delay: 100 });
      });
      await expect(editor.composer).toHaveValue(typed);
    }
  }
  client.close();
});
