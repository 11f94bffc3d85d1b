// Commands on a folder's server: set-up, rules, MCP servers and logs.

import * as vscode from 'vscode';
import type * as rpc from '../protocol';
import { count } from '../wording';
import type { Chat } from './chat';
import type { Folders, Place } from './folders';
import type { Provider } from './provider';
import type { Server } from './server';
import { coalesce, log, registerCommands, report } from './ui';

export function registerWorkspaceCommands(
  context: vscode.ExtensionContext,
  folders: Folders,
  chat: Chat,
  provider: Provider,
): void {
  registerCommands(context, {
    setUp: async () => (await provider.setUp(folders.current)) && chat.ask({ action: 'focus' }),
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
    mcp: () => showMCP(folders),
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

/** Lists a folder's MCP servers, and follows them while they start. */
async function showMCP(folders: Folders): Promise<void> {
  const { server } = folders.require();
  const icons = { connecting: 'loading~spin', ready: 'pass', failed: 'error' };
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { problems?: string[] }>();
  const read = async (): Promise<void> => {
    const [{ servers }, { untrusted }] = await Promise.all([
      server.call('mcp/list', {}),
      server.call('workspace/status', {}),
    ]);
    picker.items = servers.map(({ name, state, tools, problems }) => ({
      iconPath: new vscode.ThemeIcon(icons[state]),
      label: name,
      description: state === 'ready' ? count(tools.length, 'tool') : state,
      detail: problems?.join('; ') ?? tools.join(', '),
      problems,
    }));
    picker.placeholder = untrusted
      ? 'This project’s own are left out until you trust its settings in the chat.'
      : servers.length
        ? ''
        : 'None is configured. Add one to .mcp.json or config.toml.';
  };
  const reread = coalesce(0, read);
  const updates = folders.onEvent(({ event }) => event.method === 'mcp/updated' && reread());
  picker.title = 'MCP servers';
  picker.onDidAccept(() => {
    // A row has room for one line, and the cause is often in the last.
    const { label, problems } = picker.selectedItems[0] ?? {};
    if (problems) report(`${label}: ${problems.join('; ')}`);
    picker.hide();
  });
  picker.onDidHide(() => {
    updates.dispose();
    picker.dispose();
  });
  picker.show();
  await read();
}
