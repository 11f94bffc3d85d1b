import { expect, test } from './editor.mjs';
import { edit, say, use } from './model.mjs';

test('hunks are kept and reverted in the editor', async ({ editor, session }) => {
  session.write('hunks.txt', 'one\n\ntwo\n\nthree\n');
  await editor.setMode('Auto');
  await editor.turn(
    'Shout',
    ...['one', 'two', 'three'].map((word) => edit('hunks.txt', word, word.toUpperCase())),
    say('Shouted.'),
  );
  await editor.open('hunks.txt');
  const lens = (name) => editor.page.locator('.codelens-decoration a', { hasText: name });
  await expect(lens('Keep')).toHaveCount(3);

  await editor.page.keyboard.press('Control+Alt+y');
  await expect(lens('Keep')).toHaveCount(2);
  await lens('Revert').first().click();
  await editor.expectFile('hunks.txt', 'ONE\n\ntwo\n\nTHREE\n');
  await expect(lens('Keep')).toHaveCount(1);

  // What was kept stays, even when all the rest is reverted.
  await editor.button('Revert').click();
  await editor.button('Revert', editor.dialog).click();
  await editor.expectFile('hunks.txt', 'ONE\n\ntwo\n\nthree\n');
  await expect(lens('Keep')).toHaveCount(0);
});

test('changes are listed by turn and by thread, and open in the multi-file diff', async ({ editor, session }) => {
  await editor.setMode('Full');
  await editor.turn('First', use('write_file', { path: 'first.txt', content: 'alpha\n' }), say('One done.'));
  await editor.turn(
    'Second',
    use('shell', { command: String.raw`echo beta >second.txt; printf '\0\1' >second.bin` }),
    say('Two done.'),
  );
  await editor.button('2 files changed').click();
  await expect(editor.transcript.locator('.file')).toHaveText([/second.bin/, /second.txt/]);

  await expect(editor.button(/^3 files/)).toContainText('+2');
  await editor.button('Review all changes').click();
  for (const word of ['alpha', 'beta']) await expect(editor.page.locator('.multiDiffEditor')).toContainText(word);

  await editor.button(/^3 files/).click();
  await editor.button('Keep first.txt').click();
  await expect(editor.button('Keep first.txt')).toBeHidden();
  await editor.button('Revert').click();
  await editor.button('Revert', editor.dialog).click();
  await editor.expectFile('second.txt', undefined);
  await editor.expectFile('second.bin', undefined);
  expect(session.read('first.txt')).toBe('alpha\n');
});

test('a rewind is previewed, forced for one file, and undone', async ({ editor, session }) => {
  for (const name of ['plain', 'forced', 'spared']) session.write(`${name}.txt`, 'old\n');
  await editor.setMode('Auto');
  await editor.turn(
    'Renew them',
    ...['plain', 'forced', 'spared'].map((name) => edit(`${name}.txt`, 'old', 'new')),
    say('Renewed.'),
  );
  for (const name of ['forced', 'spared']) session.write(`${name}.txt`, 'mine\n');

  await editor.onMessage('Renew them', 'Rewind to before this turn');
  const row = (name) => editor.dialog.getByRole('group', { name });
  await expect(row('spared.txt')).toContainText('conflict');
  await editor.button(/^forced.txt/, editor.dialog).click();
  await expect(row('forced.txt')).toContainText('-mine');
  await row('forced.txt').getByRole('checkbox').check();
  await editor.button('Rewind', editor.dialog).click();
  await expect(editor.composer).toHaveValue('Renew them');
  await expect(editor.transcript).not.toContainText('Renewed.');
  const contents = () => ['plain', 'forced', 'spared'].map((name) => session.read(`${name}.txt`));
  expect(contents()).toEqual(['old\n', 'old\n', 'mine\n']);

  await editor.button('Undo').click();
  await editor.button('Undo', editor.dialog).click();
  await expect(editor.transcript).toContainText('Renewed.');
  await expect(editor.composer).toHaveValue('');
  expect(contents()).toEqual(['new\n', 'mine\n', 'mine\n']);
});

test('a rewind keeps to its scope, and previews again when a file changed meanwhile', async ({ editor, session }) => {
  session.write('scope.txt', 'old\n\n\n');
  await editor.setMode('Auto');
  await editor.turn('Edit it', edit('scope.txt', 'old', 'new'), say('Edited it.'));
  await editor.onMessage('Edit it', 'Rewind to before this turn');
  await editor.dialog.getByRole('radio', { name: 'Files' }).check();
  await expect(editor.dialog).not.toContainText('To just before');
  await expect(editor.button('Rewind', editor.dialog)).toBeEnabled();

  session.write('scope.txt', 'new\n\n\nlate\n');
  await editor.button('Rewind', editor.dialog).click();
  await expect(editor.dialog).toContainText('keeps your edits');
  await editor.button('Rewind', editor.dialog).click();
  await editor.expectFile('scope.txt', 'old\n\n\nlate\n');
  await expect(editor.transcript).toContainText('Edited it.');
});

test('editing a past message rewinds and resends', async ({ editor, session, model }) => {
  await editor.setMode('Auto');
  await editor.turn('Make a cat', use('write_file', { path: 'cat.txt', content: 'cat\n' }), say('A cat.'));
  await model.script(say('A dog.'));
  await editor.onMessage('Make a cat', 'Edit and resend');
  await editor.transcript.getByRole('textbox').fill('Make a dog');
  await editor.page.keyboard.press('Enter');
  await expect(editor.dialog).toContainText('cat.txt');
  await editor.button('Rewind and send', editor.dialog).click();
  await editor.answered('A dog.');
  await expect(editor.transcript).not.toContainText('cat');
  expect((await model.request(3)).said).not.toContain('Make a cat');
  expect(session.read('cat.txt')).toBeUndefined();
});

test('a named checkpoint is restored', async ({ editor, session }) => {
  const create = async (name) => {
    await editor.command('Agent: Create Checkpoint...');
    await expect(editor.picker).toContainText('Create a checkpoint');
    await editor.enter(name);
  };
  session.write('saved.txt', 'good\n');
  await create('All well');
  await expect(editor.toast('Created the checkpoint')).toBeVisible();
  await create('The same');
  await expect(editor.toast('as they were at “All well”')).toBeVisible();

  await editor.setMode('Auto');
  await editor.turn('Spoil it', edit('saved.txt', 'good', 'bad'), say('Spoilt.'));
  await editor.command('Agent: Restore Checkpoint...');
  await editor.pick('All well');
  await editor.button('Restore', editor.dialog).click();
  await editor.expectFile('saved.txt', 'good\n');
});
