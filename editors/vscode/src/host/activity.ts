import * as vscode from 'vscode';
import type { ServerEvent } from '../bridge';
import type * as rpc from '../protocol';
import type { Chat } from './chat';
import type { Folders } from './folders';
import type { Server } from './server';
import { coalesce, inert, registerCommands } from './ui';

export interface Pending {
  server: Server;
  approval: rpc.Approval;
}

/** Follows what runs and what waits for the user, in every folder. */
export class Activity {
  /** In each server's own order. */
  pending: Pending[] = [];
  running = new Set<rpc.ThreadID>();

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly announced = new Set<rpc.ThreadID>();

  constructor(
    context: vscode.ExtensionContext,
    private readonly folders: Folders,
    private readonly chat: Chat,
  ) {
    folders.onDidChange(() => {
      this.publish();
      this.readThreads();
      this.readApprovals();
    });
    folders.onEvent(({ event }) => this.follow(event));
    registerCommands(context, { showPending: () => this.reveal(this.pending[0]) });
  }

  private readonly readThreads = coalesce(0, async () => {
    const pages = await Promise.all(this.connected().map((server) => server.call('thread/list', {})));
    const threads = pages.flatMap((page) => page.threads);
    this.running = new Set(threads.filter(({ status }) => status === 'running').map(({ id }) => id));
    this.changed.fire();
  });

  private readonly readApprovals = coalesce(0, async () => {
    const lists = this.connected().map(async (server) => {
      const { approvals } = await server.call('approval/list', {});
      return approvals.map((approval) => ({ server, approval }));
    });
    this.pending = (await Promise.all(lists)).flat();
    this.publish();
    this.announce();
  });

  private connected(): Server[] {
    return this.folders.servers.filter((server) => server.connection.phase === 'ready');
  }

  private follow({ method, params }: ServerEvent): void {
    if (method === 'approval/requested' || method === 'approval/resolved') this.readApprovals();
    if (method === 'thread/deleted') this.readThreads();
    if (method === 'thread/updated' && !params.thread.parentId) {
      const { id, status } = params.thread;
      if (this.running.has(id) === (status === 'running')) return;
      if (!this.running.delete(id)) this.running.add(id);
      this.changed.fire();
    }
  }

  private publish(): void {
    const approvals = this.pending.map(({ approval }) => approval);
    this.chat.share({ approvals: approvals.filter(({ threadId }) => threadId === this.folders.current?.threadId) });
    this.changed.fire();
  }

  /** Notifies once of each thread that has begun to wait out of sight. */
  private announce(): void {
    for (const threadId of this.announced) {
      if (!this.pending.some(({ approval }) => approval.threadId === threadId)) this.announced.delete(threadId);
    }
    for (const pending of this.pending) {
      const { threadId, kind, title } = pending.approval;
      if (this.announced.has(threadId) || (this.chat.visible && threadId === this.folders.current?.threadId)) continue;
      this.announced.add(threadId);
      const need = { tool: 'needs approval', question: 'has a question', plan: 'has a plan' }[kind];
      void vscode.window
        .showInformationMessage(inert(`The agent ${need}: ${title}`), 'Show')
        .then((chosen) => chosen && this.reveal(pending));
    }
  }

  private reveal(pending: Pending | undefined): Promise<void> {
    if (pending) this.folders.show(pending.server, pending.approval.threadId);
    return this.chat.ask({ action: pending ? 'focusApproval' : 'focus' });
  }
}
