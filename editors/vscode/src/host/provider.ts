import * as vscode from 'vscode';
import type { Place } from './folders';
import { confirm } from './ui';

type Environment = Record<string, string>;

interface Choice extends vscode.QuickPickItem {
  provider: string;
  /** The variables that take its key and its address. */
  key?: string;
  url?: string;
  /** It has no default model, so the user names one. */
  needsModel?: boolean;
}

const choices: Choice[] = [
  { label: 'Anthropic', provider: 'anthropic', description: 'Claude', key: 'ANTHROPIC_API_KEY' },
  { label: 'OpenAI', provider: 'openai', description: 'GPT', key: 'OPENAI_API_KEY' },
  { label: 'Google', provider: 'gemini', description: 'Gemini', key: 'GEMINI_API_KEY' },
  { label: 'OpenRouter', provider: 'openrouter', description: 'Many vendors with one key', key: 'OPENROUTER_API_KEY' },
  { label: 'Ollama', provider: 'ollama', description: 'Models on this machine', needsModel: true },
  {
    label: 'OpenAI-compatible',
    provider: 'openai-compatible',
    description: 'Any Chat Completions server',
    key: 'OPENAI_API_KEY',
    url: 'OPENAI_BASE_URL',
    needsModel: true,
  },
];

const secret = 'providers';

/**
 * Keeps what each provider needs in SecretStorage, as variables for the
 * server: VS Code started from a desktop has no shell environment.
 */
export class Provider {
  readonly onDidChange: vscode.Event<unknown>;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.onDidChange = context.secrets.onDidChange;
  }

  async environment(): Promise<Environment> {
    return JSON.parse((await this.context.secrets.get(secret)) ?? '{}') as Environment;
  }

  /** Asks for a provider and what it needs, and turns to it. Returns false if the user backs out. */
  async setUp(place: Place | undefined): Promise<boolean> {
    const choice = await vscode.window.showQuickPick(choices, {
      title: 'Connect a model provider',
      placeHolder: 'Choose a provider',
      ignoreFocusOut: true,
    });
    const added = choice && (await askFor(choice));
    if (!added) return false;
    const stored = await this.environment();
    if (!stored.AGENT_LSP_MODEL?.startsWith(`${choice.provider}/`)) delete stored.AGENT_LSP_MODEL;
    // OpenAI and its imitators share a key variable, so an old address must not receive a new key.
    if ('OPENAI_API_KEY' in added) delete stored.OPENAI_BASE_URL;
    if (place?.server.connection.phase === 'ready') {
      const model = added.AGENT_LSP_MODEL ?? (await modelToPin(place, choice.provider));
      if (model) added.AGENT_LSP_MODEL = model;
      if (model && place.threadId) await place.server.call('thread/update', { threadId: place.threadId, model });
    }
    await this.context.secrets.store(secret, JSON.stringify({ ...stored, ...added }));
    return true;
  }

  async forget(): Promise<void> {
    if (await confirm('Forget the stored API keys?', 'Keys in your environment stay in use.', 'Forget')) {
      await this.context.secrets.delete(secret);
    }
  }
}

/** The provider's first model, if the server would otherwise go on with another provider's. */
async function modelToPin({ server }: Place, provider: string): Promise<string | undefined> {
  const { models, default: current } = await server.call('model/list', {});
  if (!current || current.startsWith(`${provider}/`)) return undefined;
  return models.find(({ id }) => id.startsWith(`${provider}/`))?.id;
}

async function askFor({ label: title, provider, key, url, needsModel }: Choice): Promise<Environment | undefined> {
  const keyQuestion = url
    ? {
        prompt: 'Your API key, if the server needs one. It is kept in VS Code’s secret storage.',
        validateInput: undefined,
      }
    : { prompt: 'Your API key. It is kept in VS Code’s secret storage.' };
  const questions: [variable: string | false | undefined, options: vscode.InputBoxOptions, prefix?: string][] = [
    [url, { prompt: 'The base URL of the server', placeHolder: 'http://localhost:8080/v1', validateInput: checkURL }],
    [key, { ...keyQuestion, password: true }],
    [needsModel && 'AGENT_LSP_MODEL', { prompt: 'The name of the model', placeHolder: 'qwen3-coder' }, `${provider}/`],
  ];
  const answers: Environment = {};
  for (const [variable, options, prefix = ''] of questions) {
    if (!variable) continue;
    const answer = await vscode.window.showInputBox({
      title,
      ignoreFocusOut: true,
      validateInput: checkWord,
      ...options,
    });
    if (answer === undefined) return undefined;
    answers[variable] = prefix + answer.trim();
  }
  return answers;
}

function checkWord(text: string): string | undefined {
  return /^\S+$/.test(text.trim()) ? undefined : 'Enter it without spaces.';
}

function checkURL(text: string): string | undefined {
  return /^https?:\/\/\S+$/i.test(text.trim()) ? undefined : 'Enter a URL that starts with http:// or https://.';
}
