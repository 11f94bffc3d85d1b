// Commands on a thread: the row that was chosen in the tree, or else the one in the chat.

import * as vscode from 'vscode';
import { codeOf, messageOf } from '../bridge';
import type * as rpc from '../protocol';
import { count, sentence, titleOf } from '../wording';
import type { Chat } from './chat';
import type { Folders, Place } from './folders';
import type { Server } from './server';
import type { ThreadTree } from './thread-tree';
import { confirm, registerCommands } from './ui';

export function registerThreadCommands(
  context: vscode.ExtensionContext,
  folders: Folders,
  chat: Chat,
  tree: ThreadTree,
): void {
  const show = (server: Server, threadId: string): Promise<void> => {
    folders.show(server, threadId);
    return chat.ask({ action: 'focus' });
  };
  const onThread =
    (command: (place: Place) => Promise<unknown>) =>
    (row?: Partial<Place>): Promise<unknown> => {
      const { server, threadId } = row?.server && row.threadId ? (row as Place) : folders.require();
      if (!threadId) throw new Error('no thread is open: choose one under Threads');
      return command({ server, threadId });
    };
  const selected = (command: (place: Place) => Promise<unknown>) => () => onThread(command)(tree.view.selection[0]);

  registerCommands(context, {
    newThread: () => show(folders.require().server, ''),
    openThread: async ({ server, threadId }: Place, leafId?: string) => {
      if (leafId) await server.call('thread/switch', { threadId, leafId });
      await show(server, threadId);
    },
    import: async () => {
      const { server } = folders.require();
      const thread = await importThread(server);
      if (thread) await show(server, thread.id);
    },
    fork: onThread(async ({ server, threadId }) =>
      show(server, (await server.call('thread/fork', { threadId })).thread.id),
    ),
    stop: onThread(({ server, threadId }) => server.call('turn/cancel', { threadId })),
    archive: onThread(({ server, threadId }) => server.call('thread/update', { threadId, archived: true })),
    unarchive: onThread(({ server, threadId }) => server.call('thread/update', { threadId, archived: false })),
    export: onThread(exportThread),
    rename: onThread(rename),
    delete: onThread(remove),
    renameSelected: selected(rename),
    deleteSelected: selected(remove),
  });
}

async function titleAt({ server, threadId }: Place): Promise<string> {
  return titleOf((await server.call('thread/read', { threadId, limit: 1 })).thread);
}

async function rename(place: Place): Promise<void> {
  const title = (await vscode.window.showInputBox({ title: 'Rename the thread', value: await titleAt(place) }))?.trim();
  if (title) await place.server.call('thread/update', { threadId: place.threadId, title });
}

async function remove(place: Place): Promise<void> {
  if (
    await confirm(`Delete “${await titleAt(place)}”?`, 'This cannot be undone. Your files stay as they are.', 'Delete')
  ) {
    await place.server.call('thread/delete', { threadId: place.threadId });
  }
}

async function exportThread({ server, threadId }: Place): Promise<void> {
  const choice = await vscode.window.showQuickPick(
    [
      { label: 'Markdown', description: 'A transcript to read' },
      { label: 'Archive', description: 'The whole thread, to import on another machine' },
    ],
    { title: 'Export the thread', placeHolder: 'Secrets are redacted, and private files are left out' },
  );
  if (choice?.label === 'Markdown') {
    const { text } = await server.call('thread/export', { threadId });
    await vscode.window.showTextDocument(
      await vscode.workspace.openTextDocument({ language: 'markdown', content: text }),
    );
  } else if (choice) {
    const target = await vscode.window.showSaveDialog({
      title: 'Export the thread',
      defaultUri: server.uriOf(`${threadId}.thread`),
    });
    if (!target) return;
    const { redactions } = await server.call('thread/export', { threadId, format: 'archive', path: target.fsPath });
    void vscode.window.showInformationMessage(`Exported the thread, with ${count(redactions, 'secret')} redacted.`);
  }
}

async function importThread(server: Server): Promise<rpc.Thread | undefined> {
  const [file] =
    (await vscode.window.showOpenDialog({ title: 'Import a thread', defaultUri: server.folder.uri })) ?? [];
  if (!file) return undefined;
  try {
    return (await server.call('thread/import', { path: file.fsPath })).thread;
  } catch (error) {
    if (codeOf(error) !== 'needs_consent') throw error;
    if (!(await confirm('Import this archive anyway?', sentence(messageOf(error)), 'Import'))) return undefined;
    return (await server.call('thread/import', { path: file.fsPath, force: true })).thread;
  }
}
