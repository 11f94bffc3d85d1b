import { memo } from 'preact/compat';
import { useState } from 'preact/hooks';
import type * as rpc from '../protocol';
import { Chip } from './Attachments';
import { attempt, call, shared, tell } from './host';
import { Markdown } from './Markdown';
import { preview, resend } from './Rewind';
import { inputOf } from './state';
import { Disclosure, Field, Icon, IconButton } from './widgets';

const otherSources = { parent: 'Task', job: 'A background command ended', task: 'A sub-agent finished' };

export const UserMessage = memo(({ entry }: { entry: rpc.Entry }) => {
  const { text = '', attachments = [], source = 'user', steered, turnId } = entry;
  const [editing, setEditing] = useState(false);
  if (source !== 'user') {
    return (
      <Disclosure
        class="step"
        summary={
          <>
            <Icon name="inbox" />
            {otherSources[source]}
          </>
        }
      >
        {source === 'job' ? <pre class="output">{text}</pre> : <Markdown text={text} />}
      </Disclosure>
    );
  }

  const threadId = shared.threadId.peek();
  const fork = async (): Promise<void> => {
    const { thread } = await call('thread/fork', { threadId, turnId });
    tell('showThread', { threadId: thread.id });
  };
  const submit = (edited: string): void => attempt(resend({ threadId, turnId }, inputOf(edited, attachments)));
  return (
    <article class="prompt" aria-label="You">
      {editing ? (
        <Field
          label="Edit the message"
          value={text}
          submit="Rewind and send"
          onSubmit={submit}
          onCancel={() => setEditing(false)}
        />
      ) : (
        <>
          {steered && <div class="muted small">Sent while the agent worked</div>}
          <div class="plain">{text}</div>
          <div class="tools">
            {!steered && <IconButton icon="edit" label="Edit and resend" onClick={() => setEditing(true)} />}
            <IconButton icon="repo-forked" label="Fork after this turn" onClick={() => attempt(fork())} />
            <IconButton
              icon="discard"
              label="Rewind to before this turn"
              onClick={() => (preview.value = { title: 'Rewind', params: { threadId, turnId }, scoped: true })}
            />
          </div>
        </>
      )}
      {attachments.length > 0 && (
        <div class="chips">
          {attachments.map((part) => (
            <Chip part={part} />
          ))}
        </div>
      )}
    </article>
  );
});
