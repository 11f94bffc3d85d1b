// Streams 20,000 deltas into a thread of 3,000 messages while the user types,
// and prints the longest task of the page's main thread. In a browser the chat
// shares that thread with VS Code itself, so the figure covers both.

import { expect, section, test } from './client.mjs';

const deltaCount = 20_000;
const deltaLength = 5;
/** What opens a reply, what it repeats, and what closes it. */
const shapes = {
  Markdown: ['', section, ''],
  'one paragraph': ['', 'words without any break ', ''],
  'one list': ['', '- an item with `code` and **bold** in it\n', ''],
  'one table': ['| a | b | c |\n|---|---|---|\n', '| a row | with `code` | and **bold** |\n', ''],
  'one code block': ['```go\n', 'n += sum(xs[1:], "a line") // of code\n', '```'],
};

async function measure({ browser, page }, name, work) {
  // Without "-*" the trace also holds every default category, whose recording slows the page.
  await browser.startTracing(page, { categories: ['-*', 'disabled-by-default-devtools.timeline'] });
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
  const busy = (tasks.reduce((sum, { tdur = 0 }) => sum + tdur, 0) / 1e6).toFixed(1);
  console.log(
    `${name}: ${seconds} s, ${busy} s of CPU; longest task ${longest('dur')} ms (${longest('tdur')} ms of CPU); ${over} of ${tasks.length} over 50 ms`,
  );
}

function deltasOf([opening, unit, closing], mark) {
  const text = opening + unit.repeat((deltaLength * deltaCount) / unit.length + 1) + closing;
  const deltas = Array.from({ length: deltaCount - 1 }, (_, i) => text.slice(i * deltaLength, (i + 1) * deltaLength));
  return [...deltas, `${text.slice(deltas.length * deltaLength)}\n\n${mark}`];
}

/** Sends the draft, and types until the whole reply is drawn. */
async function typeUntil(editor, mark) {
  let streaming = true;
  const drawn = editor.transcript
    .evaluate(async (transcript, mark) => {
      const last = () => transcript.querySelector('.turn-end:has(+ .progress)')?.previousElementSibling;
      while (last()?.querySelector('.piece:last-child')?.textContent.includes(mark) !== true)
        await new Promise((resolve) => setTimeout(resolve, 50));
    }, mark)
    .finally(() => (streaming = false));
  await editor.page.keyboard.press('Enter');
  let typed = '';
  for (; streaming; typed += 'x') await editor.page.keyboard.press('x', { delay: 100 });
  await drawn;
  return typed;
}

for (const [pace, pauseMs] of Object.entries({ 'all at once': 0, '1 ms apart': 1 })) {
  test(`the chat while deltas come ${pace}`, async ({ editor, session, model, client }) => {
    const threadId = await client.fill(pace, 3000);
    await editor.button(new RegExp(`^${pace}`)).click();
    await editor.answered('Answer 1500');

    for (const [name, shape] of Object.entries(shapes)) {
      const mark = `The end of ${name}.`;
      await client.call('thread/clear', { threadId });
      await model.script({ deltas: deltasOf(shape, mark), pauseMs });
      await editor.composer.fill('Stream');
      let typed;
      await measure(session, `${name}, ${pace}`, async () => (typed = await typeUntil(editor, mark)));
      await expect(editor.composer).toHaveValue(typed);
    }
  });
}
