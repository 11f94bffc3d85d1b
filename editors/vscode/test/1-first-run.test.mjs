// Named to run first: it needs the window as it is when new.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from './editor.mjs';
import { say } from './model.mjs';

test('a new user gets from an untrusted folder and no key to an answer', async ({ window: editor, session, model }) => {
  await editor.showChat();
  await expect(editor.chat.getByText('This folder is not trusted')).toBeVisible();
  expect(existsSync(session.env.AGENT_LSP_HOME), 'a server has started').toBe(false);

  await editor.trustFolder();
  await expect(editor.chat.getByText('Connect a model')).toBeVisible();
  await editor.send('Too early');
  await expect(editor.transcript).toContainText('ANTHROPIC_API_KEY');

  await editor.command('Welcome: Open Walkthrough...');
  await editor.pick('Get started with Agent LSP');
  const ticks = editor.page.locator('.getting-started-step .codicon.complete');
  await editor.page.locator('.getting-started-step').getByText('Connect a Provider').click();
  await expect(editor.picker).toContainText('OpenAI-compatible');
  await expect(ticks).toHaveCount(0);
  await editor.chooseProvider('OpenAI-compatible', {
    'base URL': `${model.url}/v1`,
    'API key': '',
    'name of the model': 'local',
  });
  await expect(ticks).toHaveCount(1);
  await expect(editor.button('Model: local')).toBeVisible();

  await model.script(say('Hello to you.'));
  await editor.button('Retry').click();
  await editor.answered('Hello to you.');
  await expect(ticks).toHaveCount(2);
  expect(await model.request(1)).toMatchObject({ model: 'local', said: expect.stringContaining('Too early') });
});

test('connecting another provider turns the open thread and later ones to it', async ({ editor, session, model }) => {
  await model.script({ status: 401, error: 'bad key' }, say('From Claude.'));
  await editor.send('Hello');
  await expect(editor.transcript).toContainText('bad key');
  await editor.connectProvider();
  await editor.button('Resume').click();
  await editor.answered('From Claude.');
  expect((await model.request(2)).model).toMatch(/^claude/);
  await editor.button('Back to the start').click();
  await expect(editor.button(/^Model: claude/)).toBeVisible();
  expect(session.read(join('..', 'user/User/settings.json'))).not.toContain('dummy-anthropic-key');
});
