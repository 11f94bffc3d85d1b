import type { JSX } from 'preact';
import type * as rpc from '../protocol';
import { price, tokens } from './format';
import { call, run } from './host';
import { Menu, type Item } from './Menu';
import { choose, settings, status } from './state';

const modes: Record<rpc.Mode, { label: string; icon: string; detail: string }> = {
  plan: { label: 'Plan', icon: 'checklist', detail: 'Reads and plans. Changes nothing.' },
  ask: { label: 'Ask', icon: 'shield', detail: 'Asks before edits and commands.' },
  auto: { label: 'Auto', icon: 'zap', detail: 'Asks only for what a rewind cannot undo.' },
  full: { label: 'Full', icon: 'unlock', detail: 'Never asks, and uses no sandbox.' },
};

export function ModePicker(): JSX.Element {
  const { mode: current = 'ask' } = settings.value;
  const problem = status.value?.sandboxProblem;
  const items = (Object.keys(modes) as rpc.Mode[]).map((mode) => ({
    ...modes[mode],
    ...(mode === 'auto' && problem && { detail: `Edits without asking, but asks for commands: ${problem}.` }),
    checked: mode === current,
    pick: () => choose({ mode }),
  }));
  const { label, icon } = modes[current];
  return <Menu name={`Mode: ${label}`} label={label} icon={icon} items={() => Promise.resolve(items)} />;
}

const maxModels = 60;
const effortQuery = 'effort:';

export function ModelPicker(): JSX.Element {
  const { model, effort } = settings.value;
  const label = model ? [model.slice(model.indexOf('/') + 1), effort].filter(Boolean).join(' · ') : 'No model';
  return <Menu name={`Model: ${label}`} label={label} search="Search, or type provider/model" items={modelItems} />;
}

async function modelItems(typed: string): Promise<Item[]> {
  const { models } = await call('model/list', {});
  const { model: current, effort = '' } = settings.value;
  const query = typed.trim();
  const efforts = models.find(({ id }) => id === current)?.efforts;
  if (efforts && query === effortQuery) {
    return ['', ...efforts].map((level) => ({
      label: level || 'default',
      checked: level === effort,
      pick: () => choose({ effort: level }),
    }));
  }
  const items: Item[] = models
    .filter(({ id, name, available }) => available && `${id} ${name}`.toLowerCase().includes(query.toLowerCase()))
    .slice(0, maxModels)
    .map(({ id, name, window, inputPrice, outputPrice }) => ({
      group: id.split('/')[0],
      label: name || id,
      note: [window && tokens(window), inputPrice && `${price(inputPrice)} / ${price(outputPrice)}`]
        .filter(Boolean)
        .join(' · '),
      checked: id === current,
      pick: () => choose({ model: id }),
    }));
  if (/^\S+\/\S+$/.test(query) && !models.some(({ id, available }) => available && id === query)) {
    items.unshift({ group: 'Other', label: `Use ${query}`, pick: () => choose({ model: query }) });
  }
  if (efforts && !query)
    items.unshift({ icon: 'lightbulb', label: 'Reasoning effort…', note: effort || 'default', query: effortQuery });
  return [...items, { group: 'Providers', icon: 'key', label: 'Connect a provider…', pick: () => run('setUp') }];
}
