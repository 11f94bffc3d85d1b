// Times what a user waits for, from the click to the frame that shows the
// result, at a usual size and at ten times that.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { say, use } from '../model.mjs';
import { expect, test } from './client.mjs';

const samples = 5;

/** Prints the median of what `sample` returns. */
async function report(name, sample, count = samples) {
  const times = [];
  while (times.length < count) times.push(Math.round(await sample()));
  console.log(`${name}: ${times.toSorted((a, b) => a - b)[count >> 1]} ms (${times.join(', ')})`);
}

/** The time of the first frame in which the selector matches. Playwright's own waits poll too slowly. */
function shownAt(frame, selector) {
  return frame.locator('body').evaluate(async (body, selector) => {
    while (!body.querySelector(selector)) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return Date.now();
  }, selector);
}

async function timeClick(target, frame, selector) {
  await expect(frame.locator(selector)).toHaveCount(0);
  const shown = shownAt(frame, selector);
  const clicked = await target.evaluate((element) => {
    const now = Date.now();
    element.click();
    return now;
  });
  return (await shown) - clicked;
}

/** When VS Code last began to load the extension, by its own log. */
function activatedAt({ root }) {
  const logs = join(root, 'user/logs');
  const times = readdirSync(logs, { recursive: true })
    .filter((name) => name.endsWith('remoteexthost.log'))
    .flatMap((name) => [
      ...readFileSync(join(logs, name), 'utf8').matchAll(/^(.{23}).*_doActivateExtension agent-lsp/gm),
    ]);
  return Math.max(...times.map(([, time]) => Date.parse(time)));
}

const lastReply = '.reply:has(+ .turn-end + .progress) pre';

for (const scale of [1, 10]) {
  test(`a thread of ${300 * scale} messages`, async ({ editor, session, client }) => {
    const title = `Long ${scale}x`;
    await client.fill(title, 300 * scale);
    await report(`open a thread of ${300 * scale} messages`, async () => {
      await editor.reset();
      return timeClick(editor.button(new RegExp(`^${title}`)), editor.chat, lastReply);
    });
    await report(
      `activation to that thread drawn`,
      async () => {
        await editor.reload();
        return (await shownAt(editor.chat, lastReply)) - activatedAt(session);
      },
      3,
    );
  });

  test(`${100 * scale} changed files`, async ({ editor, session, client }) => {
    const files = 100 * scale;
    const title = `Changes ${scale}x`;
    for (let i = 0; i < files; i++) session.write(`x${scale}/${i}.txt`, `file ${i}\n${'a line\n'.repeat(40)}`);
    const command = `for file in x${scale}/*; do echo changed >>$file; done`;
    await client.turn(await client.createThread(title), 'Change them', use('shell', { command }), say('Changed.'));

    await report(`open a thread with ${files} files to review`, async () => {
      await editor.reset();
      return timeClick(editor.button(new RegExp(`^${title}`)), editor.chat, '.review');
    });
    await report(`rewind preview of ${files} files`, async () => {
      const time = await timeClick(editor.button('Rewind to before this turn'), editor.chat, '.plan-file');
      await editor.button('Cancel').click();
      return time;
    });
    // Once only: VS Code keeps the documents, so later times are shorter.
    const openAll = () => timeClick(editor.button('Review all changes'), editor.page, '.multiDiffEditor .view-line');
    await report(`multi-file diff of ${files} files`, openAll, 1);
    await editor.closeEditors();
    await editor.button(/ files \+/).click();
    const names = readdirSync(join(session.folder, `x${scale}`)).sort();
    let kept = 0;
    await report(`keep one of ${files} files`, () =>
      timeClick(
        editor.chat.locator('.review .file .codicon-check').first(),
        editor.chat,
        `.review .file:first-child [title="x${scale}/${names[++kept]}"]`,
      ),
    );
  });
}

test('the tree of threads', async ({ editor, client }) => {
  const section = editor.button('Threads Section', editor.page);
  let made = 0;
  for (const threads of [100, 1000]) {
    while (made < threads) await client.createThread(`Thread ${++made}`);
    let round = 0;
    await report(`open the tree of ${threads} threads`, async () => {
      // A tree that has not changed is not read again.
      const title = `Newest ${threads}-${++round}`;
      await client.createThread(title);
      await expect(editor.button(new RegExp(`^${title}`))).toBeVisible();
      const time = await timeClick(section, editor.page, `[role=treeitem][aria-label^="${title}"]`);
      await section.click({ position: { x: 10, y: 10 } });
      return time;
    });
  }
});
