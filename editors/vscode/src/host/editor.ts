// The ways from an editor into the chat: its selection, its file and its problems.

import * as vscode from 'vscode';
import type * as rpc from '../protocol';
import type { Chat } from './chat';
import type { Folders } from './folders';
import type { Server } from './server';
import { coalesce, registerCommands } from './ui';

export function registerEditor(context: vscode.ExtensionContext, folders: Folders, chat: Chat): void {
  const offer = coalesce(50, () => {
    const editor = vscode.window.activeTextEditor;
    const server = folders.current?.server;
    const isFile = server && editor?.document.uri.scheme === 'file';
    chat.share({ editor: isFile ? partOf(server, editor.document.uri, editor.selection) : null });
  });
  /** Turns the chat to the folder that a file is in. */
  const turnTo = (uri: vscode.Uri): Server => {
    const server = folders.serverOf(uri);
    if (server !== folders.current?.server) folders.show(server);
    return server;
  };

  folders.onDidChange(offer);
  context.subscriptions.push(
    vscode.window.onDidChangeActiveTextEditor(offer),
    vscode.window.onDidChangeTextEditorSelection(offer),
    vscode.languages.registerCodeActionsProvider(
      { scheme: 'file' },
      {
        provideCodeActions: (document, _range, { diagnostics }) =>
          folders.current ? fixes(document, diagnostics) : [],
      },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  );
  registerCommands(context, {
    addSelection: () => {
      const editor = vscode.window.activeTextEditor;
      if (!editor || editor.selection.isEmpty) return chat.ask({ action: 'focus' });
      const { document, selection } = editor;
      // The text goes along, because the lines may move before the message is sent.
      const part = { ...partOf(turnTo(document.uri), document.uri, selection), text: document.getText(selection) };
      if (document.uri.scheme !== 'file') part.path = document.uri.path;
      return chat.ask({ action: 'compose', attachments: [part] });
    },
    addFile: (clicked: vscode.Uri, selected: vscode.Uri[] = [clicked]) => {
      const server = turnTo(clicked);
      return chat.ask({ action: 'compose', attachments: selected.map((uri) => partOf(server, uri)) });
    },
    fix: (uri: vscode.Uri, problems: vscode.Diagnostic[]) => {
      const server = turnTo(uri);
      const list = problems.map(({ range, message }) => `${server.pathOf(uri)}:${range.start.line + 1}: ${message}`);
      const { start, end } = problems.map(({ range }) => range).reduce((all, range) => all.union(range));
      const lines: rpc.Part = {
        type: 'selection',
        path: server.pathOf(uri),
        startLine: start.line + 1,
        endLine: end.line + 1,
      };
      const text = `Fix ${list.length > 1 ? 'these problems' : 'this problem'}:\n${list.join('\n')}`;
      return chat.ask({ action: 'send', input: [{ type: 'text', text }, lines] });
    },
  });
}

function partOf(server: Server, uri: vscode.Uri, range?: vscode.Range): rpc.Part {
  const path = server.pathOf(uri);
  if (!range || range.isEmpty) return { type: 'file', path };
  // A selection that ends at the start of a line does not include that line.
  const endLine = range.end.line + (range.end.character > 0 ? 1 : 0);
  return { type: 'selection', path, startLine: range.start.line + 1, endLine };
}

function fixes(document: vscode.TextDocument, diagnostics: readonly vscode.Diagnostic[]): vscode.CodeAction[] {
  const problems = diagnostics.filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
  if (problems.length === 0) return [];
  const action = new vscode.CodeAction('Fix with Agent', vscode.CodeActionKind.QuickFix);
  action.diagnostics = problems;
  action.command = { title: action.title, command: 'agentLsp.fix', arguments: [document.uri, problems] };
  return [action];
}
