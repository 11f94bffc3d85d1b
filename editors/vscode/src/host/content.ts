// Read-only documents for what the server stores, and the editors that show them.

import * as path from 'node:path';
import * as vscode from 'vscode';
import type { Comparison, HostActions } from '../bridge';
import type * as rpc from '../protocol';
import type { Chat } from './chat';
import type { Folders } from './folders';
import type { Server } from './server';

const scheme = 'agent-lsp';
const artifactPage = 4 << 20;

/** What a document holds. With neither hash nor artifact, it is empty. */
interface Source {
  folder: string;
  hash?: string;
  artifact?: HostActions['openArtifact'];
  /** The approval that proposes this content. */
  approvalId?: string;
}

export function contentUri(server: Server, wirePath: string, source: Omit<Source, 'folder'>): vscode.Uri {
  return server.uriOf(wirePath).with({ scheme, query: JSON.stringify({ folder: server.id, ...source }) });
}

export function sourceOf(uri: vscode.Uri): Source | undefined {
  return uri.scheme === scheme ? (JSON.parse(uri.query) as Source) : undefined;
}

export interface Sides {
  file: vscode.Uri;
  before?: vscode.Uri;
  after?: vscode.Uri;
}

/** Opens the native diff editor for one file, and the multi-file one for more. */
export async function openDiffs(title: string, files: Sides[]): Promise<void> {
  const [only] = files;
  if (!only || files.length > 1) {
    await vscode.commands.executeCommand(
      'vscode.changes',
      title,
      files.map(({ file, before, after }) => [file, before, after]),
    );
    return;
  }
  const empty = only.file.with({ scheme, query: '{}' });
  // A preview tab would replace one of the user's.
  const label = `${path.basename(only.file.fsPath)} (${title})`;
  await vscode.commands.executeCommand('vscode.diff', only.before ?? empty, only.after ?? empty, label, {
    preview: false,
  });
}

export function sidesOf(server: Server, { path, before, after }: Comparison): Sides {
  const side = (hash?: string): vscode.Uri | undefined => (hash ? contentUri(server, path, { hash }) : undefined);
  return { file: server.uriOf(path), before: side(before), after: side(after) };
}

export function registerContent(context: vscode.ExtensionContext, folders: Folders, chat: Chat): void {
  context.subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      provideTextDocumentContent: (uri) => {
        const source = sourceOf(uri);
        const server = folders.byId(source?.folder);
        return source && server ? read(server, source) : '';
      },
    }),
  );
  chat.handle({
    openDiffs: ({ title, files }) =>
      openDiffs(
        title,
        files.map((file) => sidesOf(folders.require().server, file)),
      ),
    openArtifact: (artifact) =>
      vscode.window.showTextDocument(contentUri(folders.require().server, 'output.log', { artifact })),
    openFile: ({ path, line }) => openFile(folders.require().server, path, line),
  });
}

async function read(server: Server, { hash, artifact }: Source): Promise<string> {
  if (hash) {
    const { text, data } = await server.call('content/read', { hash });
    return data ? `(binary content ${hash})` : text;
  }
  let text = '';
  for (let offset: number | undefined = 0; artifact && offset !== undefined;) {
    const page: rpc.ArtifactReadResult = await server.call('artifact/read', {
      ...artifact,
      offset,
      limit: artifactPage,
    });
    text += page.text;
    offset = page.nextOffset;
  }
  return text;
}

/** Opens a path that the chat mentions. Models often give only its end, which Quick Open can find. */
async function openFile(server: Server, wirePath: string, line?: number): Promise<void> {
  const uri = server.uriOf(wirePath);
  const stat = await vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
  if (!stat) {
    // A leading ./ keeps Quick Open from reading the text as another picker's prefix.
    await vscode.commands.executeCommand('workbench.action.quickOpen', `./${wirePath}${line ? `:${line}` : ''}`);
  } else if (stat.type & vscode.FileType.Directory) {
    await vscode.commands.executeCommand('revealInExplorer', uri);
  } else {
    const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
    await vscode.commands.executeCommand('vscode.open', uri, { selection });
  }
}
