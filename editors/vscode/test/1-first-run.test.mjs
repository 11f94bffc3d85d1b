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
  await editor.button('Back to the start').click();

  await editor.connectProvider();
  await editor.turn('Hello', say('Hello to you.'));
  expect((await model.request(1)).said).toContain('Hello');
  expect(session.read(join('..', 'user/User/settings.json'))).not.toContain('dummy-anthropic-key');
});
