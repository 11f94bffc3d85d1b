// The language client, and its answers to what the server asks of an editor.

import * as vscode from 'vscode';
import {
  LanguageClient,
  RevealOutputChannelOn,
  type DynamicFeature,
  type Executable,
  type InitializeParams,
  type LanguageClientOptions,
  type StaticFeature,
} from 'vscode-languageclient/node';
import type * as rpc from '../protocol';
import { diagnostics } from './diagnostics';
import { log, openDocument } from './ui';

// The server offers these to editors that have no plugin. Here they would
// repeat the extension's own, and collide between folders.
const plainFeatures = ['workspace/executeCommand', 'textDocument/codeAction', 'textDocument/codeLens'];

export class Client extends LanguageClient {
  constructor(folder: vscode.WorkspaceFolder, executable: Executable, options: LanguageClientOptions) {
    super('agentLsp', 'Agent LSP', executable, {
      // Every file, since the agent may be let outside its folder, and folders may nest.
      documentSelector: [{ scheme: 'file' }],
      workspaceFolder: folder,
      outputChannel: log(),
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      ...options,
    });
    this.onRequest('workspace/save', save);
    this.onRequest('workspace/diagnostics', diagnostics);
  }

  override registerFeature(feature: StaticFeature | DynamicFeature<unknown>): void {
    if ('registrationType' in feature && plainFeatures.includes(feature.registrationType.method)) return;
    super.registerFeature(feature);
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    const agent: rpc.ClientCapabilities = { save: true, diagnostics: true };
    params.capabilities.experimental = { agent };
  }

  /** Logs only: the chat shows why a server is down, with the remedies. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

async function save({ uri }: rpc.SaveParams): Promise<rpc.Empty> {
  const document = openDocument(vscode.Uri.parse(uri));
  if (document?.isDirty && !(await document.save())) {
    throw new Error(`VS Code did not save ${document.fileName}: save it by hand`);
  }
  return {};
}
