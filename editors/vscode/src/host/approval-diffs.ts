import * as vscode from 'vscode';
import type * as rpc from '../protocol';
import type { Activity, Pending } from './activity';
import type { Chat } from './chat';
import { contentUri, openDiffs, sidesOf, sourceOf } from './content';
import { registerCommands, setContext } from './ui';

/**
 * Shows a proposed edit in the diff editor. Both sides are read-only, so only
 * a button decides. It opens when asked, and closes no tab but its own.
 */
export function registerApprovalDiffs(context: vscode.ExtensionContext, activity: Activity, chat: Chat): void {
  const find = (id: string | undefined): Pending | undefined =>
    activity.pending.find(({ approval }) => approval.id === id);
  const shown = (): Pending | undefined => find(approvalOf(vscode.window.tabGroups.activeTabGroup.activeTab));
  const updateButtons = (): void => setContext('proposalShown', shown() !== undefined);

  let known: string[] = [];
  activity.onDidChange(() => {
    const ended = known.filter((id) => !find(id));
    if (known.length + activity.pending.length === 0) return;
    known = activity.pending.map(({ approval }) => approval.id);
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const stale = tabs.filter((tab) => ended.includes(approvalOf(tab) ?? ''));
    if (stale.length) void vscode.window.tabGroups.close(stale, true);
    updateButtons();
  });
  context.subscriptions.push(
    vscode.window.tabGroups.onDidChangeTabs(updateButtons),
    vscode.window.tabGroups.onDidChangeTabGroups(updateButtons),
  );
  chat.handle({ openApproval: ({ approvalId }) => open(find(approvalId)) });
  registerCommands(context, {
    approve: () => decide(shown(), 'approve'),
    reject: async () => {
      const pending = shown();
      const reason = await vscode.window.showInputBox({
        title: 'Reject the edit',
        prompt: 'Tell the agent why (optional)',
      });
      if (reason !== undefined) await decide(pending, 'reject', reason);
    },
  });
}

function approvalOf(tab: vscode.Tab | undefined): string | undefined {
  return tab?.input instanceof vscode.TabInputTextDiff ? sourceOf(tab.input.modified)?.approvalId : undefined;
}

async function open(pending: Pending | undefined): Promise<void> {
  const edit = pending?.approval.edit;
  if (!edit) return;
  const after = contentUri(pending.server, edit.path, { hash: edit.after, approvalId: pending.approval.id });
  await openDiffs('Proposed', [{ ...sidesOf(pending.server, edit), after }]);
}

async function decide(pending: Pending | undefined, decision: rpc.Decision, reason?: string): Promise<void> {
  if (!pending) return;
  const { id, revision } = pending.approval;
  await pending.server.call('approval/resolve', { approvalId: id, revision, decision, reason });
}
