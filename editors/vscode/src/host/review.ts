import * as vscode from 'vscode';
import { reverts } from '../bridge';
import type * as rpc from '../protocol';
import type { Chat } from './chat';
import { openDiffs, sidesOf } from './content';
import type { Folders, Place } from './folders';
import { coalesce, registerCommands } from './ui';

/** Some of the changes under review. With nothing named, all of them. */
export type Selection = Pick<rpc.ReviewParams, 'paths' | 'hunks'>;

/** The current thread's changes that the user has neither kept nor reverted. */
export class Review {
  private place?: Place;
  private files = new Map<string, rpc.FileDiff>();
  /** Every path that has been under review: an undo in the editor can bring one back. */
  private readonly listed = new Set<string>();
  private readonly typedIn = new Set<string>();
  private allStale = false;

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(
    context: vscode.ExtensionContext,
    private readonly folders: Folders,
    private readonly chat: Chat,
  ) {
    folders.onDidChange(() => {
      if (folders.current?.threadId !== this.place?.threadId) this.set(folders.current, []);
      this.refresh();
    });
    folders.onEvent(({ server, event: { method } }) => {
      if (server === this.place?.server && (method === 'workspace/didEdit' || method === 'turn/completed'))
        this.refresh();
    });
    context.subscriptions.push(
      vscode.workspace.onDidChangeTextDocument(({ document: { uri } }) => {
        const path = uri.scheme === 'file' && this.place?.server.pathOf(uri);
        if (!path || !this.listed.has(path)) return;
        this.typedIn.add(path);
        this.afterTyping();
      }),
      // Another client may have kept changes, or another program edited the files.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.files.size > 0 && this.refresh()),
    );
    const only = (path?: string): Selection => (path ? { paths: [path] } : {});
    chat.handle({
      openReview: ({ path }) => this.open(path),
      keep: ({ path }) => this.keep(only(path)),
      revert: ({ path }) => this.revert(only(path)),
    });
    registerCommands(context, {
      review: (path?: unknown) => this.open(typeof path === 'string' ? path : undefined),
      keepAll: () => this.keep({}),
      revertAll: () => this.revert({}),
    });
  }

  fileOf(uri: vscode.Uri): rpc.FileDiff | undefined {
    return uri.scheme === 'file' && this.place ? this.files.get(this.place.server.pathOf(uri)) : undefined;
  }

  async keep(selection: Selection): Promise<void> {
    const { server, threadId } = this.require();
    await server.call('review/keep', { threadId, ...selection });
    this.refresh();
  }

  /** Reverts one file or hunk at once if it goes cleanly. Anything else gets a preview. */
  async revert(selection: Selection): Promise<void> {
    const { server, threadId } = this.require();
    const params: rpc.PlanParams = { threadId, scope: 'files', ...this.unkept(selection) };
    const plan = selection.paths && (await server.call('rewind/plan', params));
    if (plan?.files.every(reverts)) {
      this.chat.post({ action: 'rewound', result: await server.call('rewind/apply', { planId: plan.planId }) });
    } else {
      await this.chat.ask({ action: 'preview', title: 'Revert changes', verb: 'Revert', params });
    }
  }

  /** Spells out a selection, since a rewind would otherwise reach the changes that were kept too. */
  private unkept({ paths = [...this.files.keys()], hunks }: Selection): Selection {
    return { paths, hunks: hunks ?? paths.flatMap((path) => this.files.get(path)?.hunks ?? []).map(({ id }) => id) };
  }

  private async open(path?: string): Promise<void> {
    const { server } = this.require();
    const files = [...this.files.values()].filter((file) => !path || file.path === path);
    await openDiffs(
      'Agent Changes',
      // The right side is the file itself, so that it can be edited there.
      files.map((file) => ({ ...sidesOf(server, file), after: file.after ? server.uriOf(file.path) : undefined })),
    );
  }

  private require(): Place {
    if (!this.place || this.files.size === 0) throw new Error('this thread has no changes to review');
    return this.place;
  }

  private refresh(): void {
    this.allStale = true;
    this.read();
  }

  private readonly afterTyping = coalesce(250, () => this.read());

  /** Reads what is stale. Typing makes only its own file so, however many are under review. */
  private readonly read = coalesce(30, async () => {
    const place = this.folders.current;
    const paths = this.allStale ? undefined : [...this.typedIn];
    this.allStale = false;
    this.typedIn.clear();
    if (!place?.threadId || place.server.connection.phase !== 'ready' || paths?.length === 0) return;
    const { files } = await place.server.call('review/list', { threadId: place.threadId, paths });
    const others = paths ? [...this.files.values()].filter(({ path }) => !paths.includes(path)) : [];
    if (place === this.folders.current)
      this.set(
        place,
        [...others, ...files].sort((a, b) => (a.path < b.path ? -1 : 1)),
      );
  });

  private set(place: Place | undefined, files: rpc.FileDiff[]): void {
    if (place?.threadId !== this.place?.threadId) this.listed.clear();
    for (const { path } of files) this.listed.add(path);
    this.place = place;
    this.files = new Map(files.map((file) => [file.path, file]));
    this.chat.share({ review: files.map((file) => ({ ...file, diff: undefined, hunks: undefined })) });
    this.changed.fire();
  }
}
