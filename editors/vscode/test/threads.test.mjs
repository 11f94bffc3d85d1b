import { expect, test } from './editor.mjs';
import { say } from './model.mjs';

async function search(editor, text) {
  await editor.command('Agent: Search Threads');
  await expect(editor.picker).toContainText('Search threads');
  await editor.enter(text);
  return editor.page.getByRole('tree', { name: /^Threads/ }).getByRole('treeitem');
}

async function choose(editor, row, item) {
  await row.click({ button: 'right' });
  // A menu ignores the mouse for a moment after it opens.
  await editor.page.getByRole('menuitem', { name: item }).hover();
  await editor.page.keyboard.press('Enter');
}

/** Answers a file dialog, once it has listed its folder. */
async function enterPath(editor, path) {
  await expect(editor.picker.locator('.monaco-list-row').first()).toHaveAttribute('aria-label', '..');
  await editor.enter(path);
}

test.afterEach(async ({ editor }) => {
  await editor.command('Agent: Clear Thread Search');
  await editor.button('Threads Section', editor.page).click({ position: { x: 10, y: 10 } });
});

test('threads are found, renamed, forked, exported, archived, deleted and imported', async ({ editor, session }) => {
  await editor.turn('Tell me of the axolotl', say('It never grows up.'));
  const rows = await search(editor, 'AXOLOTL');
  await expect(rows).toHaveCount(1);

  await choose(editor, rows, 'Rename Thread');
  await expect(editor.picker).toContainText('Rename the thread');
  await editor.enter('Amphibians');
  await expect(editor.chat.getByRole('heading', { name: 'Amphibians' })).toBeVisible();
  await choose(editor, rows, 'Export Thread');
  await editor.pick('Markdown');
  await expect(editor.lines).toContainText(/never\sgrows\sup/);
  await editor.command('View: Revert and Close Editor');

  await choose(editor, rows, 'Fork Thread');
  await expect(rows.last()).toHaveAttribute('aria-level', '2');
  await expect(rows.last()).toContainText('open');
  await choose(editor, rows.last(), 'Delete Thread');
  await editor.button('Delete', editor.page.getByRole('dialog')).click();
  await expect(rows).toHaveCount(1);
  await expect(editor.transcript).toBeHidden();

  await choose(editor, rows, 'Archive Thread');
  await expect(rows).toHaveCount(0);
  await editor.command('Agent: Show Archived Threads');
  await expect(rows).toHaveText([/Amphibians/]);

  await choose(editor, rows, 'Export Thread');
  await editor.pick('Archive');
  await enterPath(editor, `${session.folder}/amphibians.thread`);
  await expect(editor.toast('Exported the thread')).toBeVisible();
  await choose(editor, rows, 'Delete Thread');
  await editor.button('Delete', editor.page.getByRole('dialog')).click();
  await expect(rows).toHaveCount(0);
  await editor.command('Agent: Show Active Threads');
  await editor.command('Agent: Import Thread...');
  await enterPath(editor, `${session.folder}/amphibians.thread`);
  await editor.answered('It never grows up.');
});

test('the tree shows running and unread threads, and returns to a branch', async ({ editor, model }) => {
  await model.script(say('A wombat digs.', { hold: 'away' }), say('A wombat sleeps.'));
  await editor.send('What does a wombat do?');
  await expect(editor.transcript).toContainText('digs');
  await editor.button('Back to the start').click();
  const rows = await search(editor, 'wombat');
  await expect(rows).toHaveText([/running/]);
  await model.release('away');
  await expect(rows).toHaveText([/unread/]);
  await rows.click();
  await expect(rows).not.toContainText('unread');

  await editor.button('Retry').click();
  await editor.answered('sleeps');
  await rows.first().locator('.monaco-tl-twistie.collapsible').click();
  await expect(rows).toHaveCount(3);
  await rows.last().click();
  await editor.answered('digs');
});
