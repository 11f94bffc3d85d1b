// What a user does in VS Code, and the fixtures that give tests one shared window.

import { test as base, expect } from '@playwright/test';
import { Session } from './session.mjs';

export class Editor {
  constructor(session) {
    this.session = session;
    this.page = session.page;
    this.chat = this.page
      .frameLocator('iframe.webview.ready[src*="purpose=webviewView"]')
      .frameLocator('#active-frame');
    this.composer = this.chat.getByRole('textbox', { name: 'Message', exact: true });
    this.transcript = this.chat.getByRole('main', { name: 'Conversation' });
    this.approval = this.chat.getByRole('group', { name: /^Approval/ });
    this.dialog = this.chat.getByRole('dialog');
    this.picker = this.page.locator('.quick-input-widget');
    this.pickerInput = this.picker.locator('.quick-input-box input');
    this.statusItem = this.page.locator('[id="agent-lsp.agent-lsp.agentLsp.status"]');
    this.icon = this.page.locator('.activitybar').getByRole('tab', { name: /^Agent/ });
    this.lines = this.page.locator('.editor-instance .monaco-editor[data-uri] .view-lines').first();
  }

  button(name, within = this.chat) {
    return within.getByRole('button', { name, exact: typeof name === 'string' });
  }

  tab(name) {
    return this.page.locator('.tabs-container').getByRole('tab', { name });
  }

  /** Picks a row of the open quick pick. */
  pick(label) {
    return this.picker.locator('.monaco-list-row').getByText(label, { exact: true }).first().click();
  }

  async enter(text) {
    await this.pickerInput.fill(text);
    await this.pickerInput.press('Enter');
  }

  async quickOpen(text, label) {
    await this.page.keyboard.press('F1');
    await this.pickerInput.fill(text);
    await this.pick(label);
  }

  command(title) {
    return this.quickOpen(`>${title}`, title);
  }

  async open(path) {
    await this.quickOpen(`${this.session.folder}/${path}`, path.split('/').at(-1));
    await expect(this.page.locator(`.monaco-editor.focused[data-uri$="/${path}"]`)).toBeVisible();
  }

  reload() {
    return Promise.all([this.page.waitForEvent('load'), this.command('Developer: Reload Window')]);
  }

  async showChat() {
    await expect(this.statusItem).toBeVisible();
    if ((await this.icon.getAttribute('aria-selected')) !== 'true') await this.icon.click();
    await expect(this.chat.locator('main:not([aria-busy])')).toBeVisible();
  }

  async trustFolder() {
    await this.button('Manage Workspace Trust').click();
    await this.page.locator('.workspace-trust-editor').getByRole('button', { name: 'Trust', exact: true }).click();
    await expect(this.composer).toBeVisible();
    await this.command('View: Close All Editors');
  }

  async closeEditors() {
    if (await this.tab().count()) await this.command('View: Close All Editors');
    await expect(this.tab()).toHaveCount(0);
  }

  /** Answers the open set-up, whose questions are found by a part of their prompt. */
  async chooseProvider(name, answers) {
    await this.pick(name);
    for (const [prompt, answer] of Object.entries(answers)) {
      await expect(this.picker).toContainText(prompt);
      await this.enter(answer);
    }
  }

  async connectProvider() {
    await this.button('Connect a provider').click();
    await this.chooseProvider('Anthropic', { 'Your API key': 'dummy-anthropic-key' });
    await expect(this.button(/^Model: claude/)).toBeVisible();
  }

  toast(text) {
    return this.page.locator('.notification-toast', { hasText: text });
  }

  /** Leaves an empty chat and no editors, whatever the window has been through. */
  async reset() {
    await this.showChat();
    if (await this.button('Manage Workspace Trust').isVisible()) await this.trustFolder();
    if (await this.transcript.isVisible()) await this.button('Back to the start').click();
    await expect(this.chat.locator('.welcome h1')).toBeVisible();
    if (await this.button('Connect a provider').isVisible()) await this.connectProvider();
    await this.closeEditors();
    await this.composer.fill('');
  }

  async setMode(mode) {
    await this.button(/^Mode:/).click();
    await this.chat.getByRole('option', { name: new RegExp(`^${mode}`) }).click();
    await expect(this.button(`Mode: ${mode}`)).toBeVisible();
  }

  async send(text, key = 'Enter') {
    await this.composer.fill(text);
    await this.composer.press(key);
  }

  /** Waits until the agent has said this and its turn has ended. */
  async answered(text) {
    await expect(this.transcript.getByRole('article', { name: 'Agent' }).last()).toContainText(text);
    await expect(this.button('Send')).toBeVisible();
  }

  /** Runs a whole turn, in which the model gives these replies. The last one is text. */
  async turn(prompt, ...replies) {
    await this.session.model.script(...replies);
    await this.send(prompt);
    await this.answered(replies.at(-1).text);
  }

  /** Presses one of the buttons that show on a user's message. */
  async onMessage(text, name) {
    const message = this.transcript.getByRole('article', { name: 'You' }).filter({ hasText: text });
    await message.hover();
    await this.button(name, message).click();
  }

  expectFile(path, text) {
    return expect.poll(() => this.session.read(path)).toBe(text);
  }
}

export const test = base.extend({
  session: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const session = new Session();
      try {
        await session.start();
        await use(session);
      } finally {
        await session.stop();
      }
    },
    { scope: 'worker', timeout: 300_000 },
  ],
  model: ({ session }, use) => use(session.model),
  /** The window as the last test left it. */
  window: async ({ session }, use, info) => {
    await session.model.control('/reset', {});
    await use(new Editor(session));
    if (info.status !== 'passed') await session.page.screenshot({ path: info.outputPath('failure.png') });
    expect(await session.model.control('/violations')).toEqual([]);
  },
  editor: async ({ window }, use) => {
    await window.reset();
    await use(window);
  },
});

export { expect };
