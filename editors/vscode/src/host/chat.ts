import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { codeOf, messageOf } from '../bridge';
import type { FromView, HostActions, Params, Method, Shared, ToView, ViewAction } from '../bridge';
import type { Folders } from './folders';
import { registerCommands, setContext } from './ui';

type Handlers = { [A in keyof HostActions]?: (params: HostActions[A]) => unknown };

// Streamed text and news of other threads wait this long for more, so the view draws at most once a frame.
const batchMs = 24;

/** The host's end of the chat view. */
export class Chat implements vscode.WebviewViewProvider {
  private view?: vscode.WebviewView;
  private ready = false;
  private readonly shared: Partial<Shared> = {};
  private readonly handlers: Handlers = {};
  private outbox: ToView[] = [];
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly folders: Folders,
  ) {
    context.subscriptions.push(
      vscode.window.registerWebviewViewProvider('agentLsp.chat', this, {
        webviewOptions: { retainContextWhenHidden: true },
      }),
      vscode.workspace.onDidSaveTextDocument(() => this.share({ saves: Date.now() })),
    );
    folders.onDidChange(() =>
      this.share({
        connection: folders.connection,
        threadId: folders.current?.threadId ?? '',
        folder: folders.servers.length > 1 ? folders.require().server.folder.name : '',
      }),
    );
    folders.onEvent(({ server, event }) => {
      if (server !== folders.current?.server) return;
      const urgent = event.method === 'thread/entry' && event.params.threadId === folders.current.threadId;
      this.post({ event }, !urgent);
    });
    this.handle({
      ready: () => this.greet(),
      // VS Code's own focusedView does not name a webview.
      focused: (focused) => setContext('chatFocused', focused),
      run: ({ command }) => vscode.commands.executeCommand(`agentLsp.${command}`),
      showThread: ({ threadId }) => folders.show(folders.require().server, threadId),
    });
    registerCommands(context, { open: () => this.ask({ action: 'focus' }) });
  }

  get visible(): boolean {
    return this.view?.visible ?? false;
  }

  /** Answers some of the view's requests. */
  handle(handlers: Handlers): void {
    Object.assign(this.handlers, handlers);
  }

  share(change: Partial<Shared>): void {
    Object.assign(this.shared, change);
    this.post({ shared: change });
  }

  /** Reveals the view and has it act. This takes focus, so it only ever follows a user's gesture. */
  async ask(action: ViewAction): Promise<void> {
    await vscode.commands.executeCommand('agentLsp.chat.focus');
    if (this.ready) this.post(action);
    else this.outbox.push(action);
  }

  /** Sends a message, if there is a view to hear it. */
  post(message: ToView, mayWait = false): void {
    if (!this.ready) return;
    this.outbox.push(message);
    if (!mayWait) clearTimeout(this.timer);
    if (!mayWait || !this.timer) this.timer = setTimeout(() => this.flush(), mayWait ? batchMs : 0);
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const assets = vscode.Uri.joinPath(this.context.extensionUri, 'dist', 'view');
    this.view = view;
    view.webview.options = { enableScripts: true, localResourceRoots: [assets] };
    view.webview.html = page(view.webview, assets);
    view.webview.onDidReceiveMessage((message: FromView) => this.answer(message));
    view.onDidChangeVisibility(() => this.share({ visible: view.visible }));
    view.onDidDispose(() => {
      this.view = undefined;
      this.ready = false;
      setContext('chatFocused', false);
    });
  }

  private greet(): void {
    this.ready = true;
    this.outbox.unshift({ shared: this.shared });
    this.share({ visible: this.visible });
  }

  private flush(): void {
    void this.view?.webview.postMessage(this.outbox);
    this.outbox = [];
    this.timer = undefined;
  }

  private async answer(message: FromView): Promise<void> {
    try {
      const result = await ('method' in message
        ? this.folders.require().server.call(message.method, message.params as Params<Method>)
        : this.handlers[message.action]?.(message.params as never));
      this.post({ id: message.id, result: 'method' in message ? result : undefined });
    } catch (error) {
      this.post({ id: message.id, error: { message: messageOf(error), code: codeOf(error) } });
    }
  }
}

function page(webview: vscode.Webview, assets: vscode.Uri): string {
  const nonce = randomUUID();
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="${asset('main.css')}">
</head>
<body><div id="app"></div><script nonce="${nonce}" src="${asset('main.js')}"></script></body>
</html>`;
}
