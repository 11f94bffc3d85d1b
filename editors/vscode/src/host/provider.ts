import * as vscode from 'vscode';
import { confirm } from './ui';

type Environment = Record<string, string>;

interface Choice extends vscode.QuickPickItem {
  /** The variables that take its key and its address. */
  key?: string;
  url?: string;
  /** The provider's name, where the user must also name a model. */
  modelsOf?: string;
}

const choices: Choice[] = [
  { label: 'Anthropic', description: 'Claude', key: 'ANTHROPIC_API_KEY' },
  { label: 'OpenAI', description: 'GPT', key: 'OPENAI_API_KEY' },
  { label: 'Google', description: 'Gemini', key: 'GEMINI_API_KEY' },
  { label: 'OpenRouter', description: 'Many vendors with one key', key: 'OPENROUTER_API_KEY' },
  { label: 'Ollama', description: 'Models on this machine', modelsOf: 'ollama' },
  {
    label: 'OpenAI-compatible',
    description: 'Any Chat Completions server',
    key: 'OPENAI_API_KEY',
    url: 'OPENAI_BASE_URL',
    modelsOf: 'openai-compatible',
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

  /** Asks for a provider and what it needs. Returns false if the user backs out. */
  async setUp(): Promise<boolean> {
    const choice = await vscode.window.showQuickPick(choices, {
      title: 'Connect a model provider',
      placeHolder: 'Choose a provider',
      ignoreFocusOut: true,
    });
    const added = choice && (await askFor(choice));
    if (!added) return false;
    // OpenAI and its imitators share a key variable, so an old address must not receive a new key.
    const stale = { AGENT_LSP_MODEL: undefined, ...('OPENAI_API_KEY' in added && { OPENAI_BASE_URL: undefined }) };
    await this.context.secrets.store(secret, JSON.stringify({ ...(await this.environment()), ...stale, ...added }));
    return true;
  }

  async forget(): Promise<void> {
    if (await confirm('Forget the stored API keys?', 'Keys in your environment stay in use.', 'Forget')) {
      await this.context.secrets.delete(secret);
    }
  }
}

async function askFor({ label: title, key, url, modelsOf }: Choice): Promise<Environment | undefined> {
  const questions: [variable: string | undefined, options: vscode.InputBoxOptions, prefix?: string][] = [
    [url, { prompt: 'The base URL of the server', placeHolder: 'http://localhost:8080/v1', validateInput: checkURL }],
    [
      key,
      {
        prompt: 'Your API key. It is kept in VS Code’s secret storage.',
        password: true,
        ...(url && { validateInput: undefined }),
      },
    ],
    [modelsOf && 'AGENT_LSP_MODEL', { prompt: 'The name of the model', placeHolder: 'qwen3-coder' }, `${modelsOf}/`],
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
