import * as vscode from 'vscode';
import type * as rpc from '../protocol';
import { ago, count, titleOf } from '../wording';
import type { Folders } from './folders';
import type { Server } from './server';
import { coalesce, registerCommands, setContext } from './ui';

const pageSize = 200;

/** A row. Commands on a thread receive its row, which is also its Place. */
class Row extends vscode.TreeItem {
  children?: () => Promise<Row[]>;

  constructor(
    label: string,
    readonly server: Server,
    readonly threadId = '',
  ) {
    super(label);
  }
}

/** The threads of every folder, with forks under their source, and branches. */
export class ThreadTree implements vscode.TreeDataProvider<Row> {
  readonly view: vscode.TreeView<Row>;
  private query = '';
  private archived = false;
  private pages = 1;
  /** What each thread's last update had for its row. A turn sends many that change nothing here. */
  private readonly looks = new Map<rpc.ThreadID, string>();

  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly refresh = coalesce(30, () => this.changed.fire(undefined));

  constructor(
    context: vscode.ExtensionContext,
    private readonly folders: Folders,
  ) {
    this.view = vscode.window.createTreeView('agentLsp.threads', { treeDataProvider: this });
    // The rows say how old they are.
    const clock = setInterval(this.refresh, 60_000);
    context.subscriptions.push(this.view, { dispose: () => clearInterval(clock) });
    // VS Code lays out a tree that began collapsed only when its message is set, which it does itself 2 s late.
    this.view.onDidChangeVisibility(() => (this.view.message = ''));
    folders.onDidChange(this.refresh);
    folders.onEvent(({ event: { method, params } }) => {
      if (method === 'thread/deleted') this.refresh();
      if (method === 'thread/updated' && !params.thread.parentId) this.update(params.thread);
    });
    registerCommands(context, {
      search: () => this.search(),
      clearSearch: () => this.filter('', this.archived),
      showArchived: () => this.filter(this.query, true),
      showActive: () => this.filter(this.query, false),
      loadMore: () => {
        this.pages++;
        this.refresh();
      },
    });
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  async getChildren(row?: Row): Promise<Row[]> {
    if (row) return row.children?.() ?? [];
    const [only, ...others] = this.folders.servers;
    if (only && others.length === 0) return this.threadRows(only);
    return this.folders.servers.map((server) =>
      Object.assign(new Row(server.folder.name, server), {
        id: server.id,
        iconPath: new vscode.ThemeIcon('root-folder'),
        collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
        children: () => this.threadRows(server),
      }),
    );
  }

  private update({ id, title, status, unread, archived, branch, model, mode }: rpc.Thread): void {
    const look = JSON.stringify([title, status, unread, archived, branch, model, mode]);
    if (this.looks.get(id) !== look) this.refresh();
    this.looks.set(id, look);
  }

  private async search(): Promise<void> {
    await vscode.commands.executeCommand('agentLsp.threads.focus');
    const before = this.query;
    const query = await vscode.window.showInputBox({
      title: 'Search threads',
      placeHolder: 'Text in a title or a message',
      value: before,
      validateInput: (typed) => this.filter(typed.trim(), this.archived),
    });
    this.filter(query?.trim() ?? before, this.archived);
  }

  private filter(query: string, archived: boolean): undefined {
    this.query = query;
    this.archived = archived;
    this.pages = 1;
    this.view.description = [archived && 'Archived', query && `“${query}”`].filter(Boolean).join(' · ');
    setContext('searching', query !== '');
    setContext('archivedShown', archived);
    this.refresh();
  }

  private async threadRows(server: Server): Promise<Row[]> {
    if (server.connection.phase !== 'ready') return [];
    const threads: rpc.Thread[] = [];
    let cursor: string | undefined;
    let unreadable = 0;
    for (let n = 0; n < this.pages && (n === 0 || cursor); n++) {
      const page = await server.call('thread/list', {
        query: this.query,
        archived: this.archived,
        limit: pageSize,
        cursor,
      });
      threads.push(...page.threads);
      unreadable += page.unreadable ?? 0;
      cursor = page.nextCursor;
    }
    const listed = new Set(threads.map(({ id }) => id));
    const rows = threads
      .filter(({ forkedFrom = '' }) => !listed.has(forkedFrom))
      .map((thread) => this.threadRow(server, thread, threads));
    if (unreadable)
      rows.push(plainRow(server, `${count(unreadable, 'damaged thread')} left out`, 'warning', 'showLog'));
    if (cursor) rows.push(plainRow(server, 'Load more', 'ellipsis', 'loadMore'));
    return rows;
  }

  private threadRow(server: Server, thread: rpc.Thread, all: rpc.Thread[]): Row {
    const row = new Row(titleOf(thread), server, thread.id);
    const [icon, state] = stateOf(thread);
    const shown = thread.id === this.folders.current?.threadId;
    row.iconPath = icon;
    row.description = [shown && 'open', state, ago(thread.updatedAt)].filter(Boolean).join(' · ');
    row.tooltip = `${titleOf(thread)}\n${thread.model} · ${thread.mode} · ${new Date(thread.updatedAt).toLocaleString()}`;
    row.accessibilityInformation = { label: `${titleOf(thread)}, ${row.description}` };
    row.contextValue = thread.archived ? 'thread.archived' : 'thread.active';
    row.command = { title: 'Open', command: 'agentLsp.openThread', arguments: [row] };

    const forks = all.filter(({ forkedFrom }) => forkedFrom === thread.id);
    // VS Code keeps a known row collapsed, so a new fork makes its source a new row.
    row.id = `${server.id} ${thread.id} ${forks.length}`;
    if (forks.length || thread.branch) {
      const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
      row.collapsibleState = forks.length ? Expanded : Collapsed;
      row.children = async () => [
        ...forks.map((fork) => this.threadRow(server, fork, all)),
        ...(thread.branch ? await branchRows(server, thread.id) : []),
      ];
    }
    return row;
  }
}

function stateOf(thread: rpc.Thread): [icon: vscode.ThemeIcon, state?: string] {
  const icon = (id: string, color?: string): vscode.ThemeIcon =>
    new vscode.ThemeIcon(id, color ? new vscode.ThemeColor(color) : undefined);
  if (thread.status === 'running') return [icon('loading~spin'), 'running'];
  if (thread.status === 'waiting') return [icon('bell-dot', 'list.warningForeground'), 'waiting'];
  if (thread.status === 'interrupted') return [icon('debug-pause'), 'interrupted'];
  if (thread.unread) return [icon('circle-filled', 'textLink.foreground'), 'unread'];
  return [icon(thread.forkedFrom ? 'repo-forked' : 'comment')];
}

async function branchRows(server: Server, threadId: string): Promise<Row[]> {
  const { branches } = await server.call('thread/branches', { threadId });
  return branches.map(({ title, current, leafId, updatedAt }) => {
    const row = new Row(title || 'Start of the thread', server, threadId);
    row.iconPath = new vscode.ThemeIcon('git-branch');
    row.description = current ? 'current branch' : ago(updatedAt);
    row.command = { title: 'Switch', command: 'agentLsp.openThread', arguments: [row, current ? undefined : leafId] };
    return row;
  });
}

function plainRow(server: Server, title: string, icon: string, command: string): Row {
  return Object.assign(new Row(title, server), {
    iconPath: new vscode.ThemeIcon(icon),
    command: { title, command: `agentLsp.${command}` },
  });
}
