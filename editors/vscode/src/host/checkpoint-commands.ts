import * as vscode from 'vscode';
import type * as rpc from '../protocol';
import { ago } from '../wording';
import type { Chat } from './chat';
import type { Folders } from './folders';
import type { Server } from './server';
import { inert, registerCommands } from './ui';

export function registerCheckpointCommands(context: vscode.ExtensionContext, folders: Folders, chat: Chat): void {
  registerCommands(context, {
    createCheckpoint: () => createCheckpoint(folders.require().server),
    restoreCheckpoint: async () => {
      const checkpoint = await pickCheckpoint(folders.require().server);
      if (!checkpoint) return;
      await chat.ask({
        action: 'preview',
        title: `Restore “${checkpoint.label}”`,
        verb: 'Restore',
        params: { checkpointId: checkpoint.id },
      });
    },
    undoRewind: async () => {
      const [last] = (await folders.require().server.call('rewind/list', { limit: 1 })).rewinds;
      if (!last) throw new Error('nothing has been rewound in this folder');
      await chat.ask({ action: 'preview', title: 'Undo the rewind', verb: 'Undo', params: { rewindId: last.id } });
    },
  });
}

async function createCheckpoint(server: Server): Promise<void> {
  const label = await vscode.window.showInputBox({
    title: 'Create a checkpoint',
    prompt: 'A name for the present state of the files',
  });
  if (label === undefined) return;
  const { skipped } = await server.call('checkpoint/create', { label });
  // With nothing to tell two checkpoints apart the server makes no new one, so the list will lack this name.
  const [last] = skipped ? (await server.call('checkpoint/list', { limit: 1 })).checkpoints : [];
  void vscode.window.showInformationMessage(
    last
      ? inert(`The files are as they were at “${nameOf(last)}”. Restore that checkpoint to return here.`)
      : 'Created the checkpoint.',
  );
}

function nameOf({ label }: rpc.Checkpoint): string {
  return label || 'Unnamed';
}

async function pickCheckpoint(server: Server): Promise<{ id: string; label: string } | undefined> {
  const { checkpoints } = await server.call('checkpoint/list', { limit: 1000 });
  return vscode.window.showQuickPick(
    checkpoints.map((checkpoint) => ({
      id: checkpoint.id,
      iconPath: new vscode.ThemeIcon(checkpoint.kind === 'named' ? 'bookmark' : 'comment'),
      label: nameOf(checkpoint),
      description: `${checkpoint.kind === 'named' ? '' : 'before this message · '}${ago(checkpoint.time)}`,
    })),
    {
      title: 'Restore a checkpoint',
      placeHolder: checkpoints.length ? 'A preview comes first' : 'There are no checkpoints yet',
    },
  );
}
