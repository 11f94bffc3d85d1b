// Answers workspace/diagnostics, which the server asks straight after an edit.

import * as vscode from 'vscode';
import type * as rpc from '../protocol';
import { openDocument } from './ui';

// How long after a write its language server is given to report.
const patienceMs = 600;

/** When each open document was last reported on, and the languages that anything reports on. */
const reportedAt = new WeakMap<vscode.TextDocument, number>();
const checked = new Set<string>();

export function watchDiagnostics(): vscode.Disposable {
  const note = (uris: readonly vscode.Uri[]): void => {
    const changed = new Set(uris.map(String));
    for (const document of vscode.workspace.textDocuments) {
      if (!changed.has(String(document.uri))) continue;
      reportedAt.set(document, Date.now());
      checked.add(document.languageId);
    }
  };
  note(vscode.languages.getDiagnostics().map(([uri]) => uri));
  return vscode.languages.onDidChangeDiagnostics(({ uris }) => note(uris));
}

export async function diagnostics({ uris = [] }: rpc.URIsParams): Promise<rpc.DiagnosticsResult> {
  const named = uris.map((uri) => vscode.Uri.parse(uri));
  await Promise.all(named.map(settle));
  const files = named.length ? named : vscode.languages.getDiagnostics().map(([uri]) => uri);
  return { diagnostics: files.filter(({ scheme }) => scheme === 'file').flatMap(problemsOf) };
}

/** Waits briefly for a report on a file that was just written, where one can be expected. */
async function settle(uri: vscode.Uri): Promise<void> {
  const document = openDocument(uri);
  if (!document || !checked.has(document.languageId)) return;
  const { mtime } = await vscode.workspace.fs.stat(uri).then(undefined, () => ({ mtime: 0 }));
  const left = Math.min(mtime + patienceMs - Date.now(), patienceMs);
  if (left <= 0 || (reportedAt.get(document) ?? 0) > mtime) return;
  let listener: vscode.Disposable | undefined;
  await new Promise<void>((resolve) => {
    setTimeout(resolve, left);
    listener = vscode.languages.onDidChangeDiagnostics(
      ({ uris }) => uris.map(String).includes(String(uri)) && resolve(),
    );
  });
  listener?.dispose();
}

function problemsOf(uri: vscode.Uri): rpc.Diagnostic[] {
  return vscode.languages.getDiagnostics(uri).map(({ range, severity, message, source }) => ({
    uri: uri.toString(),
    line: range.start.line + 1,
    column: range.start.character + 1,
    severity: severity + 1,
    message,
    source,
  }));
}
