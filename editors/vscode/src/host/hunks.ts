// The changes under review, drawn in the files themselves.

import * as vscode from 'vscode';
import type * as rpc from '../protocol';
import { count } from '../wording';
import type { Review, Selection } from './review';
import { registerCommands, setContext } from './ui';

export function registerHunks(context: vscode.ExtensionContext, review: Review): void {
  const added = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor('diffEditor.insertedLineBackground'),
    overviewRulerColor: new vscode.ThemeColor('editorOverviewRuler.addedForeground'),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    borderColor: new vscode.ThemeColor('editorGutter.addedBackground'),
    borderStyle: 'solid',
    borderWidth: '0 0 0 2px',
  });
  const removed = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderColor: new vscode.ThemeColor('editorGutter.deletedBackground'),
    borderStyle: 'solid',
    borderWidth: '1px 0 0 0',
  });
  const hunksOf = (document: vscode.TextDocument): rpc.Hunk[] => review.fileOf(document.uri)?.hunks ?? [];

  const draw = (): void => {
    for (const editor of vscode.window.visibleTextEditors) {
      const hunks = hunksOf(editor.document);
      editor.setDecorations(added, hunks.filter((hunk) => hunk.newLines.length).map(rangeOf));
      editor.setDecorations(
        removed,
        hunks.filter((hunk) => hunk.oldLines.length).map((hunk) => removal(editor.document, hunk)),
      );
    }
    const active = vscode.window.activeTextEditor;
    setContext('hunksShown', active !== undefined && hunksOf(active.document).length > 0);
  };
  review.onDidChange(draw);
  context.subscriptions.push(
    added,
    removed,
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.window.onDidChangeActiveTextEditor(draw),
    vscode.languages.registerCodeLensProvider(
      { scheme: 'file' },
      {
        onDidChangeCodeLenses: review.onDidChange,
        provideCodeLenses: (document) => lenses(document, review.fileOf(document.uri)),
      },
    ),
  );
  registerCommands(context, {
    keepHunk: (selection?: Selection) => review.keep(selection?.hunks ? selection : atCursor(review)),
    revertHunk: (selection?: Selection) => review.revert(selection?.hunks ? selection : atCursor(review)),
    nextHunk: () => step(review, 1),
    previousHunk: () => step(review, -1),
  });
}

function rangeOf({ newStart, newLines }: rpc.Hunk): vscode.Range {
  return new vscode.Range(newStart - 1, 0, newStart - 1 + Math.max(newLines.length - 1, 0), 0);
}

/** The first line of a hunk, which for a removal at the end of the file is the last line there is. */
function lineOf(document: vscode.TextDocument, hunk: rpc.Hunk): vscode.TextLine {
  return document.lineAt(Math.min(hunk.newStart, document.lineCount) - 1);
}

function removal(document: vscode.TextDocument, hunk: rpc.Hunk): vscode.DecorationOptions {
  const hoverMessage = new vscode.MarkdownString('Before the agent’s change:');
  hoverMessage.appendCodeblock(hunk.oldLines.join('\n'), document.languageId);
  return { range: lineOf(document, hunk).range, hoverMessage };
}

function lenses(document: vscode.TextDocument, file: rpc.FileDiff | undefined): vscode.CodeLens[] {
  if (!file?.hunks) return [];
  return file.hunks.flatMap((hunk) => {
    const selection: Selection = { paths: [file.path], hunks: [hunk.id] };
    const size = [
      hunk.newLines.length && `${count(hunk.newLines.length, 'line')} added`,
      hunk.oldLines.length && `${count(hunk.oldLines.length, 'line')} removed`,
    ];
    return [
      { title: '$(check)\u00a0Keep', command: 'agentLsp.keepHunk', arguments: [selection] },
      { title: '$(discard)\u00a0Revert', command: 'agentLsp.revertHunk', arguments: [selection] },
      {
        title: size.filter(Boolean).join(', '),
        tooltip: 'Open the diff',
        command: 'agentLsp.review',
        arguments: [file.path],
      },
    ].map((command) => new vscode.CodeLens(lineOf(document, hunk).range, command));
  });
}

function atCursor(review: Review): Selection {
  const editor = vscode.window.activeTextEditor;
  const file = editor && review.fileOf(editor.document.uri);
  const hunk = file?.hunks?.find((hunk) => {
    const line = editor?.selection.active.line ?? -1;
    return editor && lineOf(editor.document, hunk).lineNumber <= line && line <= rangeOf(hunk).end.line;
  });
  if (!file || !hunk) throw new Error('the cursor is not in one of the agent’s changes');
  return { paths: [file.path], hunks: [hunk.id] };
}

/** Moves the cursor to the next or previous hunk of the active file, wrapping around. */
function step(review: Review, direction: 1 | -1): void {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return;
  const lines = (review.fileOf(editor.document.uri)?.hunks ?? []).map((hunk) => lineOf(editor.document, hunk));
  if (direction < 0) lines.reverse();
  const target =
    lines.find(({ lineNumber }) => (lineNumber - editor.selection.active.line) * direction > 0) ?? lines[0];
  if (!target) return;
  editor.selection = new vscode.Selection(target.range.start, target.range.start);
  editor.revealRange(target.range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}
