// Real VS Code (code-server) with the packaged extension, in a scratch home, shown in Chromium.

import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { chromium } from '@playwright/test';
import { Model } from './model.mjs';

const settings = {
  // On by default in the browser, where it would hide every unsaved buffer.
  'files.autoSave': 'off',
  '[ini]': { 'files.autoSave': 'afterDelay', 'files.autoSaveDelay': 50 },
  '[markdown]': { 'files.trimTrailingWhitespace': true },
  'chat.disableAIFeatures': true,
  'editor.minimap.enabled': false,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'git.enabled': false,
  'security.workspace.trust.startupPrompt': 'never',
  'telemetry.telemetryLevel': 'off',
  'window.dialogStyle': 'custom',
  'workbench.editor.useModal': 'off',
  // VS Code focuses an editor some time after it opens, which would close a picker opened meanwhile.
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
};

/** conda-forge's launcher runs whichever Node is on PATH, and extensions need the one that came with it. */
function codeServer() {
  const prefix = dirname(dirname(realpathSync(process.env.CODE_SERVER)));
  const entry = join(prefix, 'share/code-server/out/node/entry.js');
  return existsSync(entry) ? [join(prefix, 'bin/node'), entry] : [process.env.CODE_SERVER];
}

export class Session {
  root = realpathSync(mkdtempSync(join(tmpdir(), 'vsc-')));
  folder = join(this.root, 'project');
  /** Every folder that a server may have been started in. */
  folders = [this.folder];

  async start() {
    this.model = await Model.start();
    const { ANTHROPIC_BASE_URL } = await this.model.control('/env?provider=anthropic');
    this.env = {
      PATH: '/usr/local/bin:/usr/bin:/bin',
      HOME: join(this.root, 'home'),
      AGENT_LSP_HOME: join(this.root, 'data'),
      EXTENSIONS_GALLERY: '{}',
      ANTHROPIC_BASE_URL,
    };
    for (const folder of [this.folder, this.env.HOME]) mkdirSync(folder);
    this.write('../user/User/settings.json', JSON.stringify(settings));
    this.configureMachine({});
    this.url = await this.serve();

    this.browser = await chromium.launch({
      executablePath: process.env.CHROMIUM,
      args: ['--disable-gpu', '--disable-background-networking'],
      env: this.env,
    });
    this.page = await this.browser.newPage({ viewport: { width: 1280, height: 800 } });
    this.page.setDefaultTimeout(60_000);
    this.page.on('dialog', (dialog) => dialog.accept());
    await this.page.goto(`${this.url}?folder=${this.folder}`);
  }

  async serve() {
    const [command, ...args] = codeServer();
    args.push('--user-data-dir', join(this.root, 'user'), '--extensions-dir', join(this.root, 'extensions'));
    execFileSync(command, [...args, '--install-extension', process.env.AGENT_LSP_VSIX], { env: this.env });
    args.push('--auth', 'none', '--bind-addr', '127.0.0.1:0', '--disable-telemetry', '--disable-update-check');
    this.server = spawn(command, args, { env: this.env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
    for await (const line of createInterface(this.server.stdout)) {
      const url = /listening on (http:\S+)/.exec(line)?.[1];
      if (!url) continue;
      setImmediate(() => this.server.stdout.resume());
      return url;
    }
    throw new Error('code-server ended before it listened');
  }

  /** Replaces the settings of the machine that the extension runs on, which to the browser is remote. */
  configureMachine(values) {
    this.write('../user/Machine/settings.json', JSON.stringify(values));
  }

  write(path, text) {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), text);
  }

  read(path) {
    return existsSync(join(this.folder, path)) ? readFileSync(join(this.folder, path), 'utf8') : undefined;
  }

  /** Runs the binary's terminal client in a folder. */
  cli(args, cwd = this.folder) {
    return spawnSync(process.env.AGENT_LSP_TEST_BINARY, args, { cwd, env: this.env, encoding: 'utf8' });
  }

  async stop() {
    await this.browser?.close();
    if (this.server?.exitCode === null) {
      process.kill(-this.server.pid, 'SIGKILL');
      await once(this.server, 'exit');
    }
    for (const folder of this.folders) this.cli(['stop'], folder);
    this.model?.stop();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
