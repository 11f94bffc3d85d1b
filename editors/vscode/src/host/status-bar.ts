import * as vscode from 'vscode';
import { count } from '../wording';
import type { Activity } from './activity';
import type { ThreadTree } from './thread-tree';
import { coalesce, setContext } from './ui';

/** Shows the agent's activity in the status bar and as a badge on its icon. */
export function registerStatusBar(context: vscode.ExtensionContext, activity: Activity, tree: ThreadTree): void {
  const item = vscode.window.createStatusBarItem('agentLsp.status', vscode.StatusBarAlignment.Right, 100);
  item.name = 'Agent';
  item.command = 'agentLsp.showPending';
  context.subscriptions.push(item);

  const draw = coalesce(100, () => {
    const waiting = activity.pending.length;
    const running = activity.running.size;
    if (waiting) {
      item.text = `$(bell-dot) Agent: ${waiting} waiting`;
      item.tooltip = `${count(waiting, 'request')} for your decision`;
    } else if (running) {
      item.text = '$(loading~spin) Agent';
      item.tooltip = `${count(running, 'thread')} running`;
    } else {
      item.text = '$(comment-discussion) Agent';
      item.tooltip = 'Open the chat';
    }
    item.backgroundColor = waiting ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item.show();
    setContext('waiting', waiting > 0);
    // The tree carries the badge, because the chat's view does not exist until it is first opened.
    tree.view.badge = { value: waiting, tooltip: waiting ? item.tooltip : '' };
  });
  activity.onDidChange(draw);
}
