// Commands on a folder's server: set-up, rules, checkpoints and logs.

import * as vscode from 'vscode';
import type * as rpc from '../protocol';
import { ago } from '../wording';
import type { Chat } from './chat';
import type { Folders, Place } from './folders';
import type { Provider } from './provider';
import type { Server } from './server';
import { log, registerCommands } from './ui';

export function registerWorkspaceCommands(
  context: vscode.ExtensionContext,
  folders: Folders,
  chat: Chat,
  provider: Provider,
): void {
  registerCommands(context, {
    setUp: async () => (await provider.setUp()) && chat.ask({ action: 'focus' }),
    forgetKeys: () => provider.forget(),
    restart: () => folders.restart(),
    showLog: () => showLog(folders.current?.server),
    openFolder: () => vscode.commands.executeCommand('vscode.openFolder'),
    manageTrust: () => vscode.commands.executeCommand('workbench.trust.manage'),
    selectFolder: async () => {
      const server = folders.byId((await vscode.window.showWorkspaceFolderPick())?.uri.toString());
      if (server) folders.show(server);
    },
    rules: () => manageRules(folders.require()),
    mcp: () => showMCP(folders.require().server),
    createCheckpoint: () => createCheckpoint(folders.require().server),
    restoreCheckpoint: async () => {
      const checkpoint = await pickCheckpoint(folders.require().server);
      if (!checkpoint) return;
      await chat.ask({
        action: 'preview',
        title: `Restore “${checkpoint.label}”`,
        params: { checkpointId: checkpoint.id },
      });
    },
    undoRewind: async () => {
      const [last] = (await folders.require().server.call('rewind/list', { limit: 1 })).rewinds;
      if (!last) throw new Error('nothing has been rewound in this folder');
      await chat.ask({ action: 'preview', title: 'Undo the rewind', params: { rewindId: last.id } });
    },
  });
}

async function showLog(server: Server | undefined): Promise<void> {
  if (server?.connection.phase !== 'ready') return log().show();
  await vscode.window.showTextDocument(vscode.Uri.file((await server.call('workspace/status', {})).logPath));
}

async function manageRules({ server, threadId }: Place): Promise<void> {
  const { rules } = await server.call('rule/list', { threadId });
  const scopes: Record<string, string> = {
    thread: 'this thread',
    workspace: 'this folder',
    config: 'set in a configuration file',
  };
  const item = (rule: rpc.Rule): vscode.QuickPickItem & { rule: rpc.Rule } => ({
    rule,
    iconPath: new vscode.ThemeIcon(rule.deny ? 'circle-slash' : 'check'),
    label: rule.pattern ? `${rule.pattern}${rule.match === 'prefix' ? ' …' : ''}` : 'Every call',
    description: `${rule.deny ? 'deny' : 'allow'} ${rule.tool} · ${scopes[String(rule.scope)]}`,
  });
  const chosen = await vscode.window.showQuickPick(rules.map(item), {
    title: 'Approval rules',
    placeHolder: rules.length ? 'Choose the rules to revoke' : 'No rules yet. “Always” on an approval saves one.',
    canPickMany: rules.length > 0,
  });
  for (const { rule } of [chosen ?? []].flat()) await server.call('rule/revoke', { ruleId: rule.id ?? '' });
}

async function showMCP(server: Server): Promise<void> {
  const { servers } = await server.call('mcp/list', {});
  const icons = { connecting: 'loading~spin', ready: 'pass', failed: 'error' };
  await vscode.window.showQuickPick(
    servers.map(({ name, state, tools, problems }) => ({
      iconPath: new vscode.ThemeIcon(icons[state]),
      label: name,
      description: state,
      detail: problems?.join('; ') ?? tools.join(', '),
    })),
    {
      title: 'MCP servers',
      placeHolder: servers.length ? '' : 'None is configured. Add one to .mcp.json or config.toml.',
    },
  );
}

async function createCheckpoint(server: Server): Promise<void> {
  const label = await vscode.window.showInputBox({
    title: 'Create a checkpoint',
    prompt: 'A name for the present state of the files',
  });
  if (label === undefined) return;
  const { skipped } = await server.call('checkpoint/create', { label });
  void vscode.window.showInformationMessage(
    skipped ? 'Nothing has changed since the last checkpoint.' : 'Created the checkpoint.',
  );
}

async function pickCheckpoint(server: Server): Promise<{ id: string; label: string } | undefined> {
  const { checkpoints } = await server.call('checkpoint/list', { limit: 1000 });
  return vscode.window.showQuickPick(
    checkpoints.map(({ id, label, kind, time }) => ({
      id,
      label: label || 'Unnamed',
      description: `${kind} · ${ago(time)}`,
    })),
    {
      title: 'Restore a checkpoint',
      placeHolder: checkpoints.length ? 'A preview comes first' : 'There are no checkpoints yet',
    },
  );
}
