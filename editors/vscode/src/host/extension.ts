import * as vscode from 'vscode';
import { Activity } from './activity';
import { registerApprovalDiffs } from './approval-diffs';
import { Chat } from './chat';
import { registerCheckpointCommands } from './checkpoint-commands';
import { registerContent } from './content';
import { watchDiagnostics } from './diagnostics';
import { registerEditor } from './editor';
import { Folders } from './folders';
import { registerHunks } from './hunks';
import { Provider } from './provider';
import { Review } from './review';
import { registerStatusBar } from './status-bar';
import { registerThreadCommands } from './thread-commands';
import { ThreadTree } from './thread-tree';
import { registerWalkthrough } from './walkthrough';
import { registerWorkspaceCommands } from './workspace-commands';

let folders: Folders | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const provider = new Provider(context);
  folders = new Folders(context, provider);
  const chat = new Chat(context, folders);
  const tree = new ThreadTree(context, folders);
  const activity = new Activity(context, folders, chat);
  registerApprovalDiffs(context, activity, chat);
  registerHunks(context, new Review(context, folders, chat));
  registerStatusBar(context, activity, tree);
  registerContent(context, folders, chat);
  registerEditor(context, folders, chat);
  registerThreadCommands(context, folders, chat, tree);
  registerCheckpointCommands(context, folders, chat);
  registerWalkthrough(folders, provider);
  registerWorkspaceCommands(context, folders, chat, provider);
  context.subscriptions.push(watchDiagnostics());
  folders.update();
}

export async function deactivate(): Promise<void> {
  await folders?.stop();
}
