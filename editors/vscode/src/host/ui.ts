// Small helpers around VS Code's commands and notifications.

import * as vscode from 'vscode';
import { messageOf } from '../bridge';
import { sentence } from '../wording';

/**
 * Makes text safe for a notification, which turns `[label](command:…)` into a
 * link that runs the command.
 */
export function inert(text: string): string {
  return text.replaceAll('](', '] (');
}

export function report(error: unknown): void {
  void vscode.window.showErrorMessage(inert(sentence(messageOf(error))));
}

/** Registers commands under `agentLsp.`, and shows their failures. */
export function registerCommands(
  context: vscode.ExtensionContext,
  commands: Record<string, (...args: never[]) => unknown>,
): void {
  for (const [name, command] of Object.entries(commands)) {
    const run = async (...args: never[]): Promise<void> => {
      try {
        await command(...args);
      } catch (error) {
        report(error);
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`agentLsp.${name}`, run));
  }
}

/** Sets a key under `agentLsp.` for the manifest's `when` clauses. */
export function setContext(key: string, value: unknown): void {
  void vscode.commands.executeCommand('setContext', `agentLsp.${key}`, value);
}

export async function confirm(message: string, detail: string, button: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(message, { modal: true, detail }, button)) === button;
}

/**
 * Returns a function that runs job soon. Calls made meanwhile share one run,
 * and runs never overlap, so the last answer is the newest.
 */
export function coalesce(delayMs: number, job: () => Promise<void> | void): () => void {
  let queued = false;
  let last = Promise.resolve();
  return () => {
    if (queued) return;
    queued = true;
    setTimeout(() => {
      last = last
        .then(() => {
          queued = false;
          return job();
        })
        .catch((error: unknown) => log().warn(messageOf(error)));
    }, delayMs);
  };
}

let channel: vscode.LogOutputChannel | undefined;

export function log(): vscode.LogOutputChannel {
  return (channel ??= vscode.window.createOutputChannel('Agent LSP', { log: true }));
}

export function openDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}
