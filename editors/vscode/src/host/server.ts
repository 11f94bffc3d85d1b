import * as path from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import * as vscode from 'vscode';
import { CloseAction, ErrorAction, ResponseError, type Executable } from 'vscode-languageclient/node';
import { CallError, messageOf } from '../bridge';
import type { Connection, Method, Params, Result, ServerEvent } from '../bridge';
import type * as rpc from '../protocol';
import { Client } from './client';
import { log } from './ui';

const events: ServerEvent['method'][] = [
  'approval/requested',
  'approval/resolved',
  'mcp/updated',
  'thread/deleted',
  'thread/entry',
  'thread/updated',
  'turn/completed',
  'turn/delta',
  'turn/retrying',
  'workspace/didEdit',
];

// A server that dies more often than this stays down until the user restarts it.
const maxCrashes = 4;
const crashWindowMs = 180_000;

let epoch = 0;

export interface ServerHooks {
  executable(): Promise<Executable>;
  onEvent(event: ServerEvent): void;
  onConnection(): void;
}

/** One workspace folder's server, across its restarts. */
export class Server {
  connection: Connection = { phase: 'starting' };
  private client?: Client;
  private transition = Promise.resolve();
  private crashes: number[] = [];
  private lastWords = '';

  constructor(
    readonly folder: vscode.WorkspaceFolder,
    private readonly hooks: ServerHooks,
  ) {}

  get id(): string {
    return this.folder.uri.toString();
  }

  /** Sends a request, once no start or stop is under way. */
  async call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    for (let awaited; awaited !== this.transition;) await (awaited = this.transition);
    if (!this.client) throw new CallError('the agent is not running: run "Agent: Restart Server"');
    try {
      return await this.client.sendRequest<Result<M>>(method, params);
    } catch (error) {
      const data = error instanceof ResponseError ? (error.data as rpc.ErrorData | undefined) : undefined;
      throw new CallError(messageOf(error), data?.code);
    }
  }

  /** Turns a path from the server into a URI. */
  uriOf(wirePath: string): vscode.Uri {
    return vscode.Uri.file(path.resolve(this.folder.uri.fsPath, wirePath));
  }

  /** Spells a file as the server does. */
  pathOf(uri: vscode.Uri): string {
    const relative = path.relative(this.folder.uri.fsPath, uri.fsPath).split(path.sep);
    return relative[0] === '..' ? uri.fsPath : relative.join('/') || '.';
  }

  restart(): Promise<void> {
    return (this.transition = this.stop().then(() => this.start()));
  }

  stop(): Promise<void> {
    return (this.transition = this.transition.then(async () => {
      const client = this.client;
      this.client = undefined;
      await client?.dispose().catch((error: unknown) => log().warn(messageOf(error)));
    }));
  }

  private async start(): Promise<void> {
    this.lastWords = '';
    this.setConnection({ phase: 'starting' });
    try {
      const executable = await this.hooks.executable();
      const client = this.createClient(executable);
      await client.start().catch((error: unknown) => {
        if (!/ENOENT|EACCES/.test(messageOf(error))) throw error;
        throw new Error(`${executable.command} cannot be run: install agent-lsp, or set agentLsp.path to it`);
      });
      this.client = client;
      this.setConnection({ phase: 'ready', epoch: ++epoch });
    } catch (error) {
      this.setConnection({ phase: 'failed', reason: this.lastWords || messageOf(error) });
    }
  }

  private createClient(executable: Executable): Client {
    const stderr = (input: Readable): void => {
      createInterface(input).on('line', (line) => log().error((this.lastWords = line)));
    };
    const client: Client = new Client(this.folder, executable, {
      stdioOptions: { stdout: stderr, stderr },
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          if (client === this.client) this.crashed();
          return { action: CloseAction.DoNotRestart, message: 'The server ended.', handled: true };
        },
      },
    });
    for (const method of events) {
      client.onNotification(method, (params: unknown) => this.hooks.onEvent({ method, params } as ServerEvent));
    }
    return client;
  }

  private crashed(): void {
    this.client = undefined;
    this.crashes = [...this.crashes.filter((time) => time > Date.now() - crashWindowMs), Date.now()];
    if (this.crashes.length <= maxCrashes) void this.restart();
    else this.setConnection({ phase: 'failed', reason: this.lastWords || 'the server keeps ending: see its log' });
  }

  private setConnection(connection: Connection): void {
    this.connection = connection;
    this.hooks.onConnection();
  }
}
