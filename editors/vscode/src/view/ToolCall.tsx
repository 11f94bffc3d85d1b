import type { JSX } from 'preact';
import { memo } from 'preact/compat';
import { useEffect, useMemo } from 'preact/hooks';
import stripAnsi from 'strip-ansi';
import type * as rpc from '../protocol';
import { count } from '../wording';
import { Chip, Picture } from './Attachments';
import { Conversation } from './conversation';
import { Diff, Size, sizeOf } from './Diff';
import { Entries } from './Entries';
import { shared, tell } from './host';
import { Markdown } from './Markdown';
import { TodoList } from './TodoList';
import { Button, Disclosure, Icon, IconButton } from './widgets';

const icons: Record<rpc.ToolKind, string> = {
  read: 'file',
  edit: 'edit',
  search: 'search',
  execute: 'terminal',
  fetch: 'globe',
  task: 'type-hierarchy-sub',
  other: 'tools',
};

const ownIcons: Record<string, string> = {
  todo: 'checklist',
  ask_user: 'question',
  exit_plan: 'checklist',
  diagnostics: 'warning',
};

const endings: Record<rpc.CallStatus, string> = {
  completed: '',
  failed: 'failed',
  rejected: 'rejected',
  cancelled: 'cancelled',
  unknown: 'outcome unknown',
};

interface Props {
  of: Conversation;
  call: rpc.ToolCall;
  /** The entry with its result. */
  outcome?: rpc.Entry;
}

export const ToolCall = memo(({ of, call, outcome }: Props) => {
  const result = outcome?.result;
  const waits = !result && shared.approvals.value.some(({ callId }) => callId === call.id);
  const live = result ? '' : of.outputOf(call.id).value;
  const agent = result?.threadId ?? (call.kind === 'task' ? of.agents.value[call.id] : undefined);
  const { path } = call;
  const summary = (
    <>
      <Icon name={result || waits ? (ownIcons[call.name] ?? icons[call.kind]) : 'loading'} />
      <span class="ellipsis" title={call.title}>
        {call.title}
      </span>
      {result?.diff && <Size {...sizeOf(result.diff)} />}
      {result && endings[result.status] && <span class={`tag ${result.status}`}>{endings[result.status]}</span>}
    </>
  );
  const actions = path && (
    <span class="tools">
      <IconButton icon="go-to-file" label={`Open ${path}`} onClick={() => tell('openFile', { path })} />
    </span>
  );
  return (
    <Disclosure
      class="step call"
      summary={summary}
      actions={actions}
      open={live !== '' || (!result && agent !== undefined)}
    >
      {agent ? (
        <SubAgent id={agent} />
      ) : result?.diff ? (
        <Diff diff={result.diff} />
      ) : (
        <Exchange call={call} output={outcome?.text ?? live} completed={result?.status === 'completed'} />
      )}
      {result && <Extras threadId={of.id} result={result} />}
    </Disclosure>
  );
});

/** What was asked, and what came back. */
function Exchange({
  call,
  output,
  completed,
}: {
  call: rpc.ToolCall;
  output: string;
  completed: boolean;
}): JSX.Element {
  const args = useMemo(() => argumentsOf(call), [call]);
  const words = { exit_plan: args.plan, ask_user: args.question }[call.name];
  if (typeof words === 'string') return <Markdown text={`${words}\n\n${output}`} />;
  // Only a call that completed is known to have had the right shape.
  if (call.name === 'todo' && completed) return <TodoList todos={(args.todos ?? []) as rpc.Todo[]} />;
  const asked = typeof args.command === 'string' ? `$ ${args.command}` : describe(args);
  return (
    <div class="exchange">
      {asked && <pre class="asked">{asked}</pre>}
      {output && (
        <div class="follow" tabIndex={0}>
          <pre class="output">{stripAnsi(output).trimEnd()}</pre>
        </div>
      )}
    </div>
  );
}

/** A model may send anything, such as JSON that was cut short. */
function argumentsOf(call: rpc.ToolCall): Record<string, unknown> {
  try {
    return { ...(JSON.parse(call.arguments) as object) };
  } catch {
    return { arguments: call.arguments };
  }
}

function describe(args: Record<string, unknown>): string {
  return Object.entries(args)
    .map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join('\n');
}

function Extras({ threadId, result }: { threadId: rpc.ThreadID; result: rpc.ToolResult }): JSX.Element {
  const { artifactId, images = [], changeCount = 0 } = result;
  const changes = result.diff ? [] : (result.changes ?? []).slice(0, 12);
  return (
    <div class="chips">
      {images.map((part) => (
        <Picture part={part} />
      ))}
      {changes.map(({ path }) => (
        <Chip part={{ type: 'file', path }} />
      ))}
      {changes.length > 0 && changeCount > changes.length && (
        <span class="muted">and {count(changeCount - changes.length, 'more file')}</span>
      )}
      {artifactId && (
        <Button
          kind="quiet"
          icon="output"
          label="Open the whole output"
          onClick={() => tell('openArtifact', { threadId, artifactId })}
        />
      )}
    </div>
  );
}

function SubAgent({ id }: { id: rpc.ThreadID }): JSX.Element {
  const child = useMemo(() => new Conversation(id), [id]);
  useEffect(() => child.close, [child]);
  return (
    <div class="entries nested" role="group" aria-label="Sub-agent">
      <Entries of={child} nested />
    </div>
  );
}
