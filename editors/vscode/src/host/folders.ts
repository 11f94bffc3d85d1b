import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import type { Executable } from 'vscode-languageclient/node';
import type { Connection, ServerEvent } from '../bridge';
import type { Provider } from './provider';
import { Server } from './server';
import { setContext } from './ui';

/** A thread, with the server that has it. An empty id is a thread yet to be created. */
export interface Place {
  server: Server;
  threadId: string;
}

/** Runs one server per workspace folder, and remembers which thread the chat shows. */
export class Folders {
  servers: Server[] = [];
  current?: Place;

  private readonly changed = new vscode.EventEmitter<void>();
  private readonly events = new vscode.EventEmitter<{ server: Server; event: ServerEvent }>();
  /** The folders, a connection or the current thread changed. */
  readonly onDidChange = this.changed.event;
  readonly onEvent = this.events.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly provider: Provider,
  ) {
    context.subscriptions.push(
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.update()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.update()),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (['agentLsp.path', 'agentLsp.environment'].some((key) => change.affectsConfiguration(key))) {
          void this.restart();
        }
      }),
      provider.onDidChange(() => this.restart()),
    );
  }

  get connection(): Connection {
    return this.current?.server.connection ?? { phase: vscode.workspace.isTrusted ? 'noFolder' : 'untrusted' };
  }

  /** The current place, for a command that needs a folder. */
  require(): Place {
    if (!this.current) throw new Error('the agent works in a folder: open one, and trust it');
    return this.current;
  }

  byId(id: string | undefined): Server | undefined {
    return this.servers.find((server) => server.id === id);
  }

  /** The server of a file's folder, else the current one. */
  serverOf(uri: vscode.Uri): Server {
    return this.byId(vscode.workspace.getWorkspaceFolder(uri)?.uri.toString()) ?? this.require().server;
  }

  /** Shows a thread: by default, the one that the folder showed last. */
  show(server: Server, threadId = this.context.workspaceState.get(`thread:${server.id}`, '')): void {
    this.current = { server, threadId };
    void this.context.workspaceState.update('folder', server.id);
    void this.context.workspaceState.update(`thread:${server.id}`, threadId);
    setContext('hasThread', threadId !== '');
    this.changed.fire();
  }

  /** Starts and stops servers to match the window's trusted folders. */
  update(): void {
    const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
    const before = this.servers;
    this.servers = folders
      .filter((folder) => folder.uri.scheme === 'file')
      .map((folder) => this.byId(folder.uri.toString()) ?? this.start(folder));
    for (const server of before) if (!this.servers.includes(server)) void server.stop();

    const server = this.byId(this.context.workspaceState.get('folder')) ?? this.servers[0];
    this.current = undefined;
    if (server) this.show(server);
    else this.changed.fire();
  }

  async restart(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.restart()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.stop()));
  }

  private start(folder: vscode.WorkspaceFolder): Server {
    const server: Server = new Server(folder, {
      executable: () => this.executable(folder),
      onConnection: () => this.changed.fire(),
      onEvent: (event) => {
        this.events.fire({ server, event });
        if (event.method === 'thread/deleted' && event.params.threadId === this.current?.threadId) {
          this.show(server, '');
        }
      },
    });
    void server.restart();
    return server;
  }

  private async executable(folder: vscode.WorkspaceFolder): Promise<Executable> {
    const settings = vscode.workspace.getConfiguration('agentLsp');
    const bundled = this.context.asAbsolutePath(process.platform === 'win32' ? 'bin/agent-lsp.exe' : 'bin/agent-lsp');
    const env = {
      ...process.env,
      // The extension host's own, which would turn any Electron program that a command starts into Node.
      ELECTRON_RUN_AS_NODE: undefined,
      ...settings.get<Record<string, string>>('environment'),
      ...(await this.provider.environment()),
    };
    const command = settings.get('path', '') || (existsSync(bundled) ? bundled : 'agent-lsp');
    return { command, args: ['--stdio'], options: { cwd: folder.uri.fsPath, env } };
  }
}
