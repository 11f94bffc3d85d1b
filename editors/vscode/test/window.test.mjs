import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from './editor.mjs';
import { edit, say, use } from './model.mjs';

test('a running turn, an approval and the draft are there after a reload', async ({ editor, session, model }) => {
  session.write('reload.txt', 'before\n');
  await model.script(say('Streamed so far', { when: 'Keep talking', hold: 'reload' }));
  await model.script(edit('reload.txt', 'before', 'after'), say('Carried on.'));
  await editor.send('Keep talking');
  await expect(editor.transcript).toContainText('Streamed so far');
  await editor.button('Back to the start').click();
  await editor.send('Edit across a reload');
  await expect(editor.approval).toBeVisible();
  await editor.composer.fill('half a thought');

  await editor.reload();
  await editor.showChat();
  await expect(editor.composer).toHaveValue('half a thought');
  await editor.button('Approve').click();
  await editor.answered('Carried on.');
  expect(session.read('reload.txt')).toBe('after\n');

  await editor.button('Back to the start').click();
  await editor.chat.getByRole('navigation').locator('.summary:has(.codicon-loading)').click();
  await expect(editor.transcript).toContainText('Streamed so far');
  await model.release('reload');
  await editor.answered('Streamed so far');
});

test('a server that dies is started again, and its turn resumes', async ({ editor, model }) => {
  await editor.setMode('Full');
  await model.script(
    use('shell', { command: 'echo owner=$PPID' }),
    say('Cut sho', { hold: 'never' }),
    say('Back again.'),
  );
  await editor.send('Live through a crash');
  await expect(editor.transcript).toContainText('Cut sho');
  process.kill(Number(/owner=(\d+)/.exec((await model.request(2)).messages.at(-1).text)[1]), 'SIGKILL');
  await editor.button('Resume').click();
  await editor.answered('Back again.');
});

test('a binary that is missing is named, and the chat recovers', async ({ editor, session }) => {
  session.configureMachine({ 'agentLsp.path': join(session.root, 'missing') });
  await expect(editor.chat.getByRole('alert')).toContainText('agentLsp.path');
  session.configureMachine({});
  await editor.turn('Are you back?', say('I am.'));
});

test('the list of MCP servers follows them as they start, and says why one failed', async ({ editor, session }) => {
  const config = '../home/.config/agent-lsp/config.toml';
  const script = 'until [ -e give-up ]; do sleep 0.05; done; echo no database >&2; exit 1';
  session.write(config, `[mcp_servers.slow]\ncommand = "sh"\nargs = ["-c", "${script}"]\n`);
  await editor.command('Agent: Show MCP Servers');
  await expect(editor.picker).toContainText('connecting');
  session.write('give-up', '');
  await expect(editor.picker).toContainText('failed');
  await editor.pick('slow');
  await expect(editor.toast('no database')).toBeVisible();
  session.write(config, '');
});

test('each folder of a workspace has its own server', async ({ editor, session, model }) => {
  const second = join(session.folder, 'second');
  mkdirSync(second);
  session.folders.push(second);
  session.write('both.code-workspace', JSON.stringify({ folders: [{ path: '.' }, { path: 'second' }] }));
  await editor.page.goto(`${session.url}?workspace=${session.folder}/both.code-workspace`);
  // On its first load in a browser, a workspace file has at times left the extension with no folders.
  await editor.showChat();
  await editor.reload();
  await editor.reset();
  await editor.button('project').click();
  await editor.pick('second');
  await expect(editor.button('second')).toBeVisible();
  await expect(editor.chat.getByRole('navigation')).toBeHidden();

  await model.script(use('write_file', { path: 'here.txt', content: 'second\n' }), say('In the second.'));
  await editor.send('Write here');
  await editor.button('Approve').click();
  await editor.answered('In the second.');
  expect([session.read('here.txt'), session.read('second/here.txt')]).toEqual([undefined, 'second\n']);

  await editor.open('second/here.txt');
  await expect(editor.page.locator('.codelens-decoration a', { hasText: 'Keep' })).toBeVisible();

  // An approval in the folder that is not shown leads back to it.
  await model.script(
    use('write_file', { path: 'later.txt', content: '' }, { text: 'Soon.', hold: 'other' }),
    say('Later.'),
  );
  await editor.send('Write later');
  await expect(editor.transcript).toContainText('Soon.');
  await editor.button('second').click();
  await editor.pick('project');
  await expect(editor.button('project')).toBeVisible();
  await model.release('other');
  await editor.button('Show', editor.toast('needs approval')).click();
  await editor.button('Approve').click();
  await editor.answered('Later.');
  expect(session.read('second/later.txt')).toBe('');
});
