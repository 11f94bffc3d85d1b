import { memo } from 'preact/compat';
import { useState } from 'preact/hooks';
import type * as rpc from '../protocol';
import { Chip } from './Attachments';
import { inputOf } from './draft';
import { Field } from './Field';
import { focusComposer } from './focus';
import { attempt, call, showThread } from './host';
import { preview, resend } from './rewinding';
import { IconButton } from './widgets';

export const UserMessage = memo(({ threadId, entry }: { threadId: rpc.ThreadID; entry: rpc.Entry }) => {
  const { text = '', attachments = [], steered, turnId } = entry;
  const [editing, setEditing] = useState(false);
  const fork = async (): Promise<void> => {
    showThread((await call('thread/fork', { threadId, turnId })).thread.id);
    focusComposer();
  };
  const submit = (edited: string): void => {
    attempt(resend({ threadId, turnId }, inputOf(edited, attachments)));
    focusComposer();
  };
  return (
    <article class="prompt" aria-label="You" tabIndex={-1}>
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
              onClick={() =>
                (preview.value = { title: 'Rewind', verb: 'Rewind', params: { threadId, turnId }, scoped: true })
              }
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
