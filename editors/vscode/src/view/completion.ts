// What the composer offers after an @ or a leading slash.

import { compose } from './draft';
import { baseName, folderOf } from './format';
import { call, run, shared, showThread } from './host';
import type { Item } from './Menu';
import { reduceContext } from './state';

interface Builtin {
  name: string;
  description: string;
  needsThread?: boolean;
  run: () => void;
}

const builtins: Builtin[] = [
  { name: 'new', description: 'Start a new thread', run: () => showThread('') },
  {
    name: 'compact',
    description: 'Fold older turns into a summary',
    needsThread: true,
    run: () => reduceContext('thread/compact'),
  },
  {
    name: 'clear',
    description: 'Empty the context and keep the history',
    needsThread: true,
    run: () => reduceContext('thread/clear'),
  },
  { name: 'fork', description: 'Continue in a copy of this thread', needsThread: true, run: () => run('fork') },
  { name: 'export', description: 'Export this thread', needsThread: true, run: () => run('export') },
  { name: 'rules', description: 'See and revoke approval rules', run: () => run('rules') },
  { name: 'mcp', description: 'See the MCP servers', run: () => run('mcp') },
];

function available(): Builtin[] {
  return builtins.filter(({ needsThread }) => !needsThread || shared.threadId.value);
}

/** The view's own command that a whole message names. */
export function builtinOf(message: string): Builtin | undefined {
  return available().find(({ name }) => message.trim() === `/${name}`);
}

/** The word to complete at the end of the text before the caret, or ''. */
export function wordAt(before: string): string {
  return /^\/[\w:-]*$|(?<=^|\s)@\S*$/.exec(before.slice(-512))?.[0] ?? '';
}

/** Lists completions. Picking one replaces the word. */
export async function complete(word: string, replace: (text: string) => void): Promise<Item[]> {
  const query = word.slice(1);
  if (word.startsWith('@')) {
    const { paths } = await call('workspace/files', { query, limit: 20 });
    return paths.map((path) => ({
      icon: path.endsWith('/') ? 'folder' : 'file',
      label: baseName(path),
      note: folderOf(path),
      pick: () => {
        replace(`@${path} `);
        compose(undefined, [{ type: 'file', path }]);
      },
    }));
  }
  const { commands } = await call('command/list', {});
  const items: Item[] = [
    ...commands.map(({ name, description, argumentHint }) => ({
      label: `/${name}`,
      note: [argumentHint, description].filter(Boolean).join(' · '),
      pick: () => replace(`/${name} `),
    })),
    ...available().map((builtin) => ({
      label: `/${builtin.name}`,
      note: builtin.description,
      pick: () => {
        replace('');
        builtin.run();
      },
    })),
  ];
  return items.filter(({ label }) => label.toLowerCase().startsWith(word.toLowerCase()));
}
