import { expect, test } from './editor.mjs';
import { say, use } from './model.mjs';

test('a reply streams as Markdown, and its paths open files', async ({ editor, session, model }) => {
  session.write('src/sum.go', 'package sum\n\nfunc Sum() {}\n');
  const deltas = ['## Fou', 'nd it\n\nSee src/sum.go:3 and **', 'this**:\n\n```go\nfunc Sum', '() {}\n'];
  await model.script({ reasoning: 'Let me look.', deltas, hold: 'stream' });
  await editor.send('Where is Sum?');
  await expect(editor.transcript.locator('pre .hljs-keyword')).toHaveText('func');
  await expect(editor.transcript.getByRole('heading', { name: 'Found it' })).toBeVisible();
  await expect(editor.statusItem.locator('.codicon-loading')).toBeVisible();

  await model.release('stream');
  await editor.answered('See src/sum.go:3 and this:');
  await expect(editor.transcript.locator('pre')).toHaveCount(1);
  await editor.button('Reasoning').click();
  await expect(editor.transcript.getByText('Let me look.')).toBeVisible();
  await editor.transcript.getByRole('link', { name: 'src/sum.go:3' }).press('Enter');
  await expect(editor.page.locator('[id="status.editor.selection"]')).toContainText('Ln 3');
  await expect(editor.tab('sum.go')).toBeVisible();
});

test('a block too long to draw at once loses nothing', async ({ editor, model }) => {
  const numbers = Array.from({ length: 700 }, (_, i) => `number-${i + 1}`);
  const blocks = [
    numbers.map((text) => `**${text}**`).join(' '),
    numbers.map((text) => `1. ${text}`).join('\n'),
    `| Head |\n|---|\n${numbers.map((text) => `| ${text} |`).join('\n')}`,
    `\`\`\`\n${numbers.join('\n')}\n\`\`\``,
  ];
  await model.script({ deltas: `${blocks.join('\n\n')}\n\nCounted.`.match(/.{1,333}/gs), pauseMs: 3 });
  await editor.send('Count');
  await editor.answered('Counted.');
  for (const selector of ['strong', 'li', 'td'])
    expect(await editor.transcript.locator(selector).allTextContents()).toEqual(numbers);
  expect(
    await editor.transcript
      .locator('ol')
      .last()
      .evaluate((list) => list.start + list.children.length),
  ).toBe(701);
  expect(await editor.transcript.locator('pre').textContent()).toBe(`${numbers.join('\n')}\n`);
});

test('text from the model, files and commands stays text', async ({ editor, session }) => {
  const html = '<img src="http://127.0.0.1:1/a.png" onerror="document.title=1"><script>document.title=1</script>';
  const links = '[run](command:workbench.action.closeSidebar) [js](javascript:alert(1)) [web](http://127.0.0.1:1/)';
  session.write('page.html', html);
  await editor.setMode('Full');
  await editor.turn(
    `<b>prompt</b> ${html}`,
    use('read_file', { path: 'page.html' }),
    use('shell', { command: String.raw`printf '\033[31mred\033[0m '; cat page.html` }),
    {
      ...use('write_file', { path: '<i>.txt', content: html }),
      text: `${html}\n\n${links} ![photo](http://127.0.0.1:1/b.png)`,
    },
    say('Done.'),
  );
  for (const call of await editor.transcript.locator('.call .summary').all()) await call.click();

  await expect(editor.transcript.getByText(`red ${html}`)).toBeVisible();
  await expect(editor.transcript.getByText(html)).toHaveCount(5);
  await expect(editor.transcript.locator('img, script, b, [onerror]')).toHaveCount(0);
  await expect(editor.transcript.getByRole('link')).toHaveText(['http://127.0.0.1:1/a.png', 'web', 'photo']);
  await expect(editor.transcript).toContainText('[run](command:workbench.action.closeSidebar)');

  const refused = await editor.transcript.evaluate((element) => {
    const directives = new Set();
    return new Promise((resolve) => {
      document.addEventListener('securitypolicyviolation', ({ effectiveDirective }) => {
        if (directives.add(effectiveDirective).size === 2) resolve([...directives].sort());
      });
      new Image().src = 'http://127.0.0.1:1/c.png';
      element.append(Object.assign(document.createElement('script'), { text: 'document.title = 1' }));
    });
  });
  expect(refused).toEqual(['img-src', 'script-src-elem']);
});

test('files, commands, the selection and pasted images reach the model', async ({ editor, session, model }) => {
  session.write('notes/recipe.txt', 'two eggs\n');
  session.write('list.txt', 'first line\nsecond line\n');
  session.write('.agent-lsp/commands/cook.md', 'Cook this: $ARGUMENTS');
  await editor.open('list.txt');
  await editor.page.keyboard.press('Shift+End');
  await expect(editor.button('Remove list.txt:1')).toBeVisible();

  await editor.composer.pressSequentially('/coo');
  await expect(editor.chat.getByRole('option')).toHaveText([/\/cook/]);
  await editor.composer.press('Tab');
  await editor.composer.pressSequentially('@recip');
  await expect(editor.chat.getByRole('option').first()).toContainText('recipe.txt');
  await editor.composer.press('Tab');
  await expect(editor.composer).toHaveValue('/cook @notes/recipe.txt ');
  await editor.composer.evaluate(async (box) => {
    const canvas = new OffscreenCanvas(8, 8);
    canvas.getContext('2d').fillRect(0, 0, 8, 8);
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([await canvas.convertToBlob()], 'shot.png', { type: 'image/png' }));
    box.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
  });
  await expect(editor.button('Remove Image')).toBeVisible();

  await model.script(say('Cooked.'));
  await editor.composer.press('Enter');
  await editor.answered('Cooked.');
  const { said, messages } = await model.request(1);
  for (const text of ['Cook this: @notes/recipe.txt', 'two eggs', 'first line']) expect(said).toContain(text);
  expect(said).not.toContain('second line');
  expect(messages.flatMap(({ images }) => images)).toHaveLength(1);
  await expect(editor.transcript.getByRole('img')).toHaveJSProperty('naturalWidth', 8);
});

test('a running turn can be steered, queued behind, stopped and resumed', async ({ editor, session, model }) => {
  session.write('queued.txt', 'attached words');
  await model.script(use('glob', { pattern: '*.none' }, { text: 'Looking.', hold: 'look' }), say('Steered.'));
  await model.script(say('Half', { hold: 'never' }), say('Resumed.'));
  await editor.send('Start');
  await expect(editor.transcript).toContainText('Looking.');
  await editor.send('Turn left');
  await editor.send('Not this', 'Alt+Enter');
  await editor.composer.fill('@queued');
  await editor.chat.getByRole('option', { name: 'queued.txt' }).click();
  await editor.send('Then thsi', 'Alt+Enter');
  const waiting = (text) => editor.chat.locator('.dock .row', { hasText: text });
  await editor.button('Withdraw', waiting('Not this')).click();
  await editor.button('Edit the waiting message', waiting('Then thsi')).click();
  await editor.chat.getByRole('textbox', { name: 'Edit the waiting message' }).fill('Then this');
  await editor.button('Save').click();
  await expect(editor.chat.locator('.dock .row')).toHaveText([/Turn left/, /Then this/]);

  await model.release('look');
  expect((await model.request(2)).said).toContain('Turn left');
  await expect(editor.transcript).toContainText('Half');
  await editor.composer.press('Escape');
  await editor.button('Resume').click();
  await editor.answered('Resumed.');
  await expect(editor.transcript.getByRole('article', { name: 'You' })).toHaveText([/Start/, /Turn left/, /Then this/]);
  expect((await model.request(3)).said).toContain('attached words');
});

test('a provider’s failures show, and the turn can be retried', async ({ editor, model }) => {
  await model.script(
    { text: 'Lost words', error: 'overloaded' },
    { reasoning: '', hold: 'second', error: 'overloaded' },
  );
  await model.script({ status: 400, error: 'the sky fell' }, say('Recovered.'));
  await editor.send('Try');
  await expect(editor.transcript.getByRole('status')).toContainText('Trying again');
  await expect(editor.transcript).not.toContainText('Lost words');
  await model.release('second');
  await expect(editor.transcript).toContainText('the sky fell');
  await editor.button('Retry').click();
  await editor.answered('Recovered.');
});

test('todos, command output, sub-agents and jobs show while they run', async ({ editor, session, model }) => {
  const todos = [
    { text: 'Survey', status: 'completed' },
    { text: 'Delegate', status: 'in_progress' },
  ];
  await model.script(
    use('todo', { todos }),
    use('shell', { command: 'echo early$((1+1)); until [ -e go-on ]; do sleep 0.05; done' }),
    use('task', { prompt: 'Count the stars', description: 'Star count' }),
    say('Many stars.', { when: 'Count the stars', hold: 'stars' }),
    use('shell', { command: 'sleep 600', background: true }),
    say('All set.'),
  );
  await editor.setMode('Full');
  await editor.send('Do several things');
  await expect(editor.button(/Todos 1\/2/)).toContainText('Delegate');
  await expect(editor.transcript.locator('.output')).toHaveText('early2');
  session.write('go-on', '');
  await expect(editor.transcript.getByRole('group', { name: 'Sub-agent' })).toContainText('Many stars.');
  await model.release('stars');
  await editor.answered('All set.');

  await editor.button('Stop the background command').click();
  await expect(editor.button('Stop the background command')).toBeHidden();
});

test('the model can be changed, and the context seen and cleared', async ({ editor, model }) => {
  await editor.turn('Remember the word quince', say('Noted.'));
  await editor.button(/^Context:/).click();
  await expect(editor.dialog.getByRole('listitem').first()).toBeVisible();
  await editor.button('Clear').click();
  await expect(editor.transcript).toContainText('Context cleared');

  await editor.button(/^Model:/).click();
  await editor.chat.getByRole('combobox').fill('anthropic/another');
  await expect(editor.chat.getByRole('option').first()).toContainText('Use anthropic/another');
  await editor.page.keyboard.press('Enter');
  await expect(editor.button('Model: another')).toBeFocused();
  await editor.turn('Which word?', say('No idea.'));
  const request = await model.request(2);
  expect(request.model).toBe('another');
  expect(request.said).not.toContain('quince');
});

test('a long thread opens at its end and loads earlier pages', async ({ editor, model }) => {
  const calls = Array.from({ length: 70 }, (_, i) => ({ name: 'glob', args: { pattern: `none-${i}` } }));
  await model.script({ calls }, say('The end.'));
  await editor.send('The long one');
  await editor.answered('The end.');
  await editor.button('Back to the start').click();
  await editor.chat.getByRole('navigation').locator('.summary').first().click();
  await expect(editor.transcript.getByText('The end.')).toBeInViewport();
  const prompt = editor.transcript.getByRole('article', { name: 'You' });
  await expect(prompt).toHaveCount(0);

  await expect(async () => {
    await editor.transcript.press('Home');
    await expect(prompt).toHaveCount(1, { timeout: 300 });
  }).toPass({ intervals: [0], timeout: 60_000 });
  await expect(editor.transcript.locator('.call')).toHaveCount(70);
  await expect(editor.transcript.locator('.codicon-loading')).toHaveCount(0);
});
