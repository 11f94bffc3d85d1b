import { expect, test } from './editor.mjs';
import { edit, say, use } from './model.mjs';

test('unsaved text is read, edited, saved, and survives a rewind', async ({ editor, session, model }) => {
  session.write('poem.txt', 'roses\n\nviolets\n');
  await editor.open('poem.txt');
  await editor.page.keyboard.type('unsaved ');
  await expect(editor.tab('poem.txt')).toHaveClass(/dirty/);

  await editor.setMode('Auto');
  await editor.turn(
    'Fix the poem',
    use('read_file', { path: 'poem.txt' }),
    edit('poem.txt', 'violets', 'tulips'),
    say('Fixed.'),
  );
  expect((await model.request(2)).said).toContain('unsaved roses');
  await editor.expectFile('poem.txt', 'unsaved roses\n\ntulips\n');
  await expect(editor.tab('poem.txt')).not.toHaveClass(/dirty/);

  await editor.open('poem.txt');
  await editor.page.keyboard.type('red ');
  await editor.onMessage('Fix the poem', 'Rewind to before this turn');
  await expect(editor.dialog).toContainText('keeps your edits');
  await editor.button('Rewind', editor.dialog).click();
  await expect(editor.lines).toHaveText(/unsaved\sred\sroses\s*violets/, { useInnerText: true });
  await editor.expectFile('poem.txt', 'unsaved red roses\n\nviolets\n');
});

test('the model is told what formatting on save changed', async ({ editor, session, model }) => {
  session.write('tidy.md', '\none\n');
  await editor.open('tidy.md');
  await editor.page.keyboard.type('typed');
  await editor.setMode('Auto');
  await editor.turn(
    'Tidy',
    edit('tidy.md', 'one', 'two   \nend'),
    edit('tidy.md', 'two\nend', 'three'),
    say('Tidied.'),
  );
  expect((await model.request(2)).messages.at(-1).text).toContain('-two   \n+two\n');
  await editor.expectFile('tidy.md', 'typed\nthree\n');
});

test('the agent takes no focus, decides nothing on an auto-save, and closes no tab of the user’s', async ({
  editor,
  session,
  model,
}) => {
  for (const name of ['mine', 'theirs']) session.write(`${name}.ini`, `${name}\n`);
  await editor.open('mine.ini');
  await editor.command('File: Compare Active File with Saved');
  await expect(editor.tab()).toHaveCount(2);
  await model.script(
    { ...edit('theirs.ini', 'theirs', 'edited'), text: 'Soon.', hold: 'typing' },
    say('Edited.', { hold: 'end' }),
  );
  await editor.send('Edit theirs');
  await editor.page.locator('.monaco-diff-editor .modified .view-lines').last().click();
  await editor.page.keyboard.press('Control+End');

  await editor.page.keyboard.type('a');
  await model.release('typing');
  await expect(editor.approval).toBeVisible();
  await editor.page.keyboard.type('b\n');
  await editor.expectFile('mine.ini', 'mine\nab\n');
  expect(session.read('theirs.ini')).toBe('theirs\n');

  await editor.button('Open in the diff editor').click();
  await expect(editor.tab()).toHaveCount(3);
  await editor.button('Approve').click();
  await editor.expectFile('theirs.ini', 'edited\n');
  await model.release('end');
  await editor.answered('Edited.');
  await expect(editor.tab()).toHaveText([/mine/, /mine/]);
});

test('a problem is fixed from its code action, and the agent sees the problem that it makes', async ({
  editor,
  session,
  model,
}) => {
  session.write('data.json', '{"a": 1 "b": 2}\n');
  await editor.open('data.json');
  await expect(editor.page.locator('.squiggly-error')).toBeVisible();
  await editor.setMode('Auto');
  await model.script(
    use('diagnostics', {}),
    edit('data.json', '1 "b": 2', '1, "b": 2,'),
    use('diagnostics', { path: 'data.json' }, { hold: 'checked' }),
    say('Oops.'),
  );
  await editor.open('data.json');
  await editor.page.keyboard.press('F8');
  await editor.page.keyboard.press('Escape');
  await editor.page.keyboard.press('Control+.');
  await expect(editor.page.locator('.action-widget').first()).toContainText('Fix with Agent');
  await editor.page.keyboard.press('Enter');

  expect((await model.request(1)).said).toContain('data.json:1: Expected comma');
  expect((await model.request(2)).messages.at(-1).text).toContain('Expected comma');
  await editor.open('data.json');
  await expect(editor.lines).toContainText('2,');
  await expect(async () => {
    await editor.page.keyboard.press('F8');
    await expect(editor.page.locator('.marker-widget')).toContainText('Trailing comma', { timeout: 1000 });
  }).toPass({ timeout: 60_000 });
  await model.release('checked');
  expect((await model.request(4)).messages.at(-1).text).toContain('Trailing comma');
  await editor.answered('Oops.');
});
