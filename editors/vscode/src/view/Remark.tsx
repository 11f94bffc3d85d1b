import type { JSX } from 'preact';
import { memo } from 'preact/compat';
import type * as rpc from '../protocol';
import { sentence } from '../wording';
import { tokens } from './format';
import { Markdown } from './Markdown';
import { Icon, Step } from './widgets';

const senders = { parent: 'Task', job: 'A background command ended', task: 'A sub-agent finished' };

/** An entry that is neither the user's words nor the model's. */
export const Remark = memo(
  ({ entry: { kind, text = '', source, compaction, settings, depth } }: { entry: rpc.Entry }) => {
    if (compaction) {
      const what = compaction.trigger === 'clear' ? 'Context cleared' : 'Context compacted';
      return (
        <Step
          icon="fold"
          label={`${what}: ${tokens(compaction.tokensBefore)} → ${tokens(compaction.tokensAfter)} tokens`}
        >
          <Markdown text={text || 'There is no summary. The history is kept.'} />
        </Step>
      );
    }
    if (kind === 'user' && source && source !== 'user') {
      return (
        <Step icon="inbox" label={senders[source]}>
          {source === 'job' ? <pre class="output">{text}</pre> : <Markdown text={text} />}
        </Step>
      );
    }
    if (kind === 'note') {
      return (
        <Step icon="info" label="Note to the agent">
          <p class="plain muted">{text}</p>
        </Step>
      );
    }
    if (kind === 'warning') {
      return (
        <p class="remark warning">
          <Icon name="warning" />
          {sentence(text)}
        </p>
      );
    }
    // The first settings of a thread, and its tools, are nothing that the user chose.
    return settings && !settings.tools && depth > 0 ? <NewSettings {...settings} /> : null;
  },
);

function NewSettings({ model, mode, effort }: rpc.Settings): JSX.Element | null {
  const changed = [model, mode && `${mode} mode`, effort && `${effort} effort`].filter(Boolean);
  if (changed.length === 0) return null;
  return (
    <p class="remark">
      <Icon name="settings" />
      Now: {changed.join(', ')}
    </p>
  );
}
