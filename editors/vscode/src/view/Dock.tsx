// What stays in view above the composer: todos, jobs, waiting input and changes to review.

import { computed } from '@preact/signals';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type * as rpc from '../protocol';
import { count } from '../wording';
import { Size } from './Diff';
import { Field } from './Field';
import { FileList } from './Files';
import { focusComposer } from './focus';
import { attempt, call, shared, tell } from './host';
import { useLoaded } from './load';
import { active, conversation, resume, thread } from './state';
import { TodoList } from './TodoList';
import { Button, Disclosure, Icon, IconButton } from './widgets';

export function Dock(): JSX.Element | null {
  if (!thread.value) return null;
  const { id, todos = [], queued = [] } = thread.value;
  return (
    <div class="dock" key={id}>
      {todos.length > 0 && <Todos todos={todos} />}
      <Jobs threadId={id} />
      {shared.review.value.length > 0 && <Review />}
      {queued
        .filter(({ source }) => source === 'user')
        .map((input) => (
          <Waiting key={input.id} threadId={id} input={input} />
        ))}
    </div>
  );
}

function Todos({ todos }: { todos: rpc.Todo[] }): JSX.Element {
  const done = todos.filter(({ status }) => status === 'completed').length;
  const summary = (
    <>
      <Icon name="checklist" />
      <span class="fixed">
        Todos {done}/{todos.length}
      </span>
      <span class="muted ellipsis">{todos.find(({ status }) => status === 'in_progress')?.text}</span>
    </>
  );
  return (
    <Disclosure summary={summary}>
      <TodoList todos={todos} />
    </Disclosure>
  );
}

/** The last entry that started or ended a job. */
const jobNews = computed(
  () => conversation.value?.entries.value.findLast(({ result, source }) => result?.jobId ?? source === 'job')?.id,
);

function Jobs({ threadId }: { threadId: rpc.ThreadID }): JSX.Element {
  const [stopped, setStopped] = useState('');
  const list = useLoaded(() => call('job/list', { threadId }), [jobNews.value, active.value, stopped]);
  const stop = (jobId: string): void => attempt(call('job/stop', { jobId }).then(() => setStopped(jobId)));
  return (
    <>
      {list?.jobs
        .filter(({ running }) => running)
        .map(({ id, command }) => (
          <div class="line row" key={id}>
            <Icon name="server-process" />
            <code class="ellipsis" title={command}>
              {command}
            </code>
            <IconButton icon="stop-circle" label="Stop the background command" onClick={() => stop(id)} />
          </div>
        ))}
    </>
  );
}

function Waiting({
  threadId,
  input: { id: queueId, text, steer, attachments = 0 },
}: {
  threadId: rpc.ThreadID;
  input: rpc.Queued;
}): JSX.Element {
  const [editing, setEditing] = useState(false);
  const close = (): void => {
    setEditing(false);
    focusComposer();
  };
  const save = (edited: string): void => attempt(call('queue/edit', { threadId, queueId, text: edited }).then(close));
  if (editing)
    return <Field label="Edit the waiting message" value={text} submit="Save" onSubmit={save} onCancel={close} />;
  return (
    <div class="line row">
      <span class="tag">{steer ? 'next step' : 'queued'}</span>
      <span class="ellipsis" title={text}>
        {text}
      </span>
      {attachments > 0 && (
        <span class="line fixed muted small" title={count(attachments, 'attachment')}>
          <Icon name="attach" />
          {attachments}
        </span>
      )}
      {!active.value && <IconButton icon="play" label="Continue" onClick={resume} />}
      <IconButton icon="edit" label="Edit the waiting message" onClick={() => setEditing(true)} />
      <IconButton
        icon="close"
        label="Withdraw"
        onClick={() => attempt(call('queue/withdraw', { threadId, queueId }))}
      />
    </div>
  );
}

function Review(): JSX.Element {
  const files = shared.review.value;
  const sum = (side: 'added' | 'removed'): number => files.reduce((total, file) => total + file[side], 0);
  const summary = (
    <>
      <Icon name="diff" />
      <span class="ellipsis">{count(files.length, 'file')}</span>
      <Size added={sum('added')} removed={sum('removed')} />
    </>
  );
  const actions = (
    <>
      <Button kind="quiet" label="Revert" title="Preview reverting them all" onClick={() => tell('revert', {})} />
      <Button label="Keep" title="Keep them all" onClick={() => tell('keep', {})} />
      <IconButton icon="diff-multiple" label="Review all changes" onClick={() => tell('openReview', {})} />
    </>
  );
  const fileActions = ({ path }: { path: string }): JSX.Element => (
    <>
      <IconButton icon="discard" label={`Revert ${path}`} onClick={() => tell('revert', { path })} />
      <IconButton icon="check" label={`Keep ${path}`} onClick={() => tell('keep', { path })} />
    </>
  );
  return (
    <Disclosure class="review" summary={summary} actions={actions}>
      <FileList files={files} actions={fileActions} onOpen={({ path }) => tell('openReview', { path })} />
    </Disclosure>
  );
}
