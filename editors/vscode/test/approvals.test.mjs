import { expect, test } from './editor.mjs';
import { edit, say, use } from './model.mjs';

test('an edit is rejected with a reason, and approved from the diff editor', async ({ editor, session, model }) => {
  session.write('colour.txt', 'red\n');
  await model.script(edit('colour.txt', 'red', 'green'), edit('colour.txt', 'red', 'blue'), say('Blue now.'));
  await editor.send('Change the colour');
  await expect(editor.approval).toContainText('+green');
  await editor.button('Reject…').click();
  await editor.approval.getByRole('textbox').fill('I dislike green');
  await editor.page.keyboard.press('Enter');
  expect((await model.request(2)).said).toContain('I dislike green');

  await expect(editor.approval).toContainText('+blue');
  await editor.button('Open in the diff editor').click();
  await expect(editor.page.locator('.monaco-diff-editor .modified .view-lines').last()).toContainText('blue');
  expect(session.read('colour.txt')).toBe('red\n');
  await editor.button('Approve Edit', editor.page).click();
  await editor.answered('Blue now.');
  expect(session.read('colour.txt')).toBe('blue\n');
  await expect(editor.tab()).toHaveCount(0);
});

test('“always” saves a rule, which can be revoked', async ({ editor, session, model }) => {
  const touch = use('shell', { command: 'touch always.txt' });
  await model.script(touch, touch, say('Touched twice.'), touch, say('Refused.'));
  await editor.send('Touch it');
  await expect(editor.approval.locator('pre')).toHaveText('touch always.txt');
  await editor.button('Always approve').press('Enter');
  await expect(editor.chat.getByRole('option').first()).toHaveText('touch always.txt');
  await editor.page.keyboard.press('Enter');
  await editor.answered('Touched twice.');
  expect(session.read('always.txt')).toBe('');

  await editor.send('/rules');
  await expect(editor.picker).toContainText('Approval rules');
  await editor.pick('touch always.txt');
  await editor.button('OK', editor.picker).click();
  await editor.send('Again');
  await editor.button('Reject…').click();
  await editor.button('Reject').click();
  await editor.answered('Refused.');
});

test('a question is answered, and a plan approved', async ({ editor, session, model }) => {
  await model.script(
    use('ask_user', { question: 'Which **name**?', choices: ['Ada', 'Grace'] }),
    use('exit_plan', { plan: '1. Write the name' }),
    use('write_file', { path: 'name.txt', content: 'Grace\n' }),
    say('Written.'),
  );
  await editor.setMode('Plan');
  await editor.send('Plan a name');
  await editor.button('Grace').click();
  expect((await model.request(2)).messages.at(-1).text).toContain('Grace');
  await expect(editor.approval.getByRole('listitem')).toHaveText('Write the name');
  await editor.button('Start in Auto').click();
  await editor.answered('Written.');
  await expect(editor.button('Mode: Auto')).toBeVisible();
  expect(session.read('name.txt')).toBe('Grace\n');
});

test('an approval out of sight gets a badge and a notification without links', async ({ editor, model }) => {
  const path = '[x](command:workbench.action.closeSidebar)';
  await model.script(use('write_file', { path, content: '' }, { text: 'One moment.', hold: 'hide' }), say('Shown.'));
  await editor.send('Work unseen');
  await expect(editor.transcript).toContainText('One moment.');
  await editor.icon.click();
  await expect(editor.icon).toHaveAttribute('aria-selected', 'false');
  await model.release('hide');

  const toast = editor.toast('needs approval');
  await expect(toast).toContainText('command:workbench');
  await expect(toast.locator('.notification-list-item-message a')).toHaveCount(0);
  await expect(editor.icon.locator('.badge-content')).toHaveText('1');
  await expect(editor.statusItem).toContainText('1 waiting');
  await editor.button('Show', toast).click();
  await editor.button('Approve').click();
  await editor.answered('Shown.');
  await expect(editor.icon.locator('.badge')).toBeHidden();
});

test('a project’s configuration holds only once trusted', async ({ editor, session }) => {
  session.write('.agent-lsp/config.toml', '[permissions]\nallow = ["shell(touch trusted.txt)"]\n');
  await editor.turn('Anything new?', say('Perhaps.'));
  await expect(editor.chat.locator('footer')).toContainText('touch trusted.txt');
  await editor.button('Trust').click();
  await expect(editor.button('Trust')).toBeHidden();
  await editor.turn('Touch it', use('shell', { command: 'touch trusted.txt' }), say('Unasked.'));
  expect(session.read('trusted.txt')).toBe('');
});
