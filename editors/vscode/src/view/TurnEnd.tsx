import type { JSX } from 'preact';
import { memo } from 'preact/compat';
import type * as rpc from '../protocol';
import { count, sentence } from '../wording';
import { FileList } from './Files';
import { focusComposer } from './focus';
import { describeUsage } from './format';
import { attempt, call, run, tell } from './host';
import { useLoaded } from './load';
import { preview } from './rewinding';
import { resume } from './state';
import { Button, Disclosure, Icon, IconButton } from './widgets';

interface Turn {
  threadId: rpc.ThreadID;
  turnId?: rpc.TurnID;
}

interface Props {
  threadId: rpc.ThreadID;
  entry: rpc.Entry;
  files: number;
  last: boolean;
}

export const TurnEnd = memo(({ threadId, entry: { turnId, end }, files, last }: Props) => {
  if (!end) return null;
  const turn = { threadId, turnId };
  const retry = (): void => {
    attempt(call('turn/retry', turn));
    focusComposer();
  };
  return (
    <div class="turn-end">
      {files > 0 && <Changes turn={turn} files={files} />}
      {end.status !== 'completed' && (
        <div class={end.failure ? 'notice error' : 'notice'}>
          <Icon name={end.failure ? 'error' : 'stop-circle'} />
          <div class="body">
            <p class="plain">{end.failure ? sentence(end.failure.message) : 'Stopped.'}</p>
            {last && (
              <div class="buttons">
                <Button label="Resume" title="Continue from the last finished step" onClick={resume} />
                <Button label="Retry" title="Start again from the message" onClick={retry} />
                {end.failure?.code === 'provider' && <Button label="Connect a provider" onClick={() => run('setUp')} />}
              </div>
            )}
          </div>
        </div>
      )}
      {last && end.status === 'completed' && (
        <div class="line muted small">
          <IconButton icon="refresh" label="Retry" onClick={retry} />
          {describeUsage(end.usage)}
        </div>
      )}
    </div>
  );
});

function Changes({ turn, files }: { turn: Turn; files: number }): JSX.Element {
  const openAll = async (): Promise<void> => open((await call('checkpoint/diff', turn)).files);
  const actions = (
    <>
      <IconButton icon="diff-multiple" label="Open this turn’s changes" onClick={() => attempt(openAll())} />
      <IconButton
        icon="discard"
        label="Revert this turn’s changes"
        onClick={() =>
          (preview.value = { title: 'Revert this turn’s changes', verb: 'Revert', params: { ...turn, only: true } })
        }
      />
    </>
  );
  return (
    <Disclosure class="panel" summary={<span class="ellipsis">{count(files, 'file')} changed</span>} actions={actions}>
      <Files turn={turn} />
    </Disclosure>
  );
}

function Files({ turn }: { turn: Turn }): JSX.Element {
  const diff = useLoaded(() => call('checkpoint/diff', turn), []);
  return <FileList files={diff?.files ?? []} onOpen={(file) => open([file])} />;
}

function open(files: rpc.FileDiff[]): void {
  tell('openDiffs', {
    title: 'Changes of the Turn',
    files: files.map(({ path, before, after }) => ({ path, before, after })),
  });
}
