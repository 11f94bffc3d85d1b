import type { JSX } from 'preact';
import type * as rpc from '../protocol';
import { count, sentence } from '../wording';
import { describeUsage, dollars, tokens } from './format';
import { call } from './host';
import { useLoaded } from './load';
import { Markdown } from './Markdown';
import { Popover } from './Menu';
import { active, reduceContext, thread } from './state';
import { Button, Step } from './widgets';

/** How full the model's window is, and what the thread has cost. */
export function Meter(): JSX.Element | null {
  const { id, contextTokens = 0, contextWindow = 0, usage } = thread.value ?? {};
  if (!id || !contextWindow) return null;
  const percent = Math.min(Math.round((100 * contextTokens) / contextWindow), 100);
  const face = (
    <>
      <svg class={percent >= 80 ? 'ring full' : 'ring'} viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength={100} stroke-dasharray={`${percent} 100`} />
      </svg>
      <span class="ellipsis">{usage?.cost ? dollars(usage.cost) : `${percent}%`}</span>
    </>
  );
  return (
    <Popover
      name={`Context: ${percent}% used`}
      face={face}
      content={(close) => <Breakdown threadId={id} close={close} />}
    />
  );
}

function Breakdown({ threadId, close }: { threadId: rpc.ThreadID; close: () => void }): JSX.Element {
  const context = useLoaded(() => call('thread/context', { threadId }), [thread.value?.contextTokens]);
  const parts = context?.parts.filter((part) => part.tokens > 0) ?? [];
  const reduce = (method: 'thread/compact' | 'thread/clear') => (): void => {
    close();
    reduceContext(method);
  };
  return (
    <div class="breakdown" role="dialog" aria-label="Context" tabIndex={-1}>
      {context && (
        <>
          <div class="line">
            <h2>Context</h2>
            <span class="muted">
              {tokens(context.tokens)} of {tokens(context.window)} tokens
            </span>
          </div>
          <div class="bar">
            {parts.map((part) => (
              <span style={{ width: `${(100 * part.tokens) / context.window}%` }} />
            ))}
          </div>
          <ul>
            {parts.map((part) => (
              <li>
                {sentence(part.name)}
                <span class="muted">{tokens(part.tokens)}</span>
              </li>
            ))}
          </ul>
          <p class="muted small">
            {[count(context.messages, 'message'), describeUsage(context.usage)].filter(Boolean).join(' · ')}
          </p>
          {context.summary && (
            <Step icon="fold" label="Summary of earlier turns">
              <Markdown text={context.summary} />
            </Step>
          )}
          <div class="buttons">
            <Button
              label="Compact"
              title="Fold older turns into a summary"
              disabled={active.value}
              onClick={reduce('thread/compact')}
            />
            <Button
              label="Clear"
              title="Empty the context and keep the history"
              disabled={active.value}
              onClick={reduce('thread/clear')}
            />
          </div>
        </>
      )}
    </div>
  );
}
