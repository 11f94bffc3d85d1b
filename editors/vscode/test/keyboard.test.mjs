import { expect, test } from './editor.mjs';
import { edit, say } from './model.mjs';

/** Presses a key until the target has the focus. */
async function reach({ page }, target, key) {
  await expect(target).toBeAttached();
  for (let n = 0; n < 30 && !(await target.evaluate((element) => element.matches(':focus'))); n++)
    await page.keyboard.press(key);
  await expect(target).toBeFocused();
}

test('the keyboard alone takes a turn from its prompt to its rewind', async ({ editor, session, model }) => {
  const { keyboard } = editor.page;
  session.write('keys.txt', 'old\n');
  await model.script(edit('keys.txt', 'old', 'new'), say('Typed.'));
  await editor.open('keys.txt');
  await keyboard.press('Control+Alt+a');
  await expect(editor.composer).toBeFocused();
  await expect(editor.button(/^Remove/)).toHaveCount(0);
  await keyboard.type('By key\n');

  await expect(editor.statusItem).toContainText('1 waiting');
  await keyboard.press('Control+Alt+p');
  await expect(editor.approval).toBeFocused();
  await reach(editor, editor.button('Reject…'), 'Tab');
  await keyboard.press('Enter');
  await keyboard.press('Escape');
  await expect(editor.approval).toBeFocused();
  await reach(editor, editor.button('Approve'), 'Tab');
  await keyboard.press('Enter');
  await editor.answered('Typed.');
  await expect(editor.composer).toBeFocused();

  await reach(editor, editor.button('Rewind to before this turn'), 'Shift+Tab');
  await keyboard.press('Enter');
  await expect(editor.button('Rewind', editor.dialog)).toBeEnabled();
  await reach(editor, editor.button('Rewind', editor.dialog), 'Tab');
  await keyboard.press('Enter');
  await editor.expectFile('keys.txt', 'old\n');
  await expect(editor.composer).toBeFocused();
  await keyboard.press('Control+n');
  await expect(editor.transcript).toBeHidden();
});
