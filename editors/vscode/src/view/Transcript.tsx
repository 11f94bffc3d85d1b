import { useComputed } from '@preact/signals';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { count, sentence, titleOf } from '../wording';
import { Approvals } from './Approval';
import { isOwn, type Conversation } from './conversation';
import { Entries } from './Entries';
import { focusComposer } from './focus';
import { attempt, run, shared, showThread } from './host';
import { resume } from './state';
import { Button, Icon, IconButton } from './widgets';

// How near the top, in pixels, the reader comes before the next page is read.
const pagingMargin = 600;

/** The current thread. Its box is laid out from the bottom, which keeps the end in view with no script. */
export function Transcript({ of }: { of: Conversation }): JSX.Element {
  const box = useRef<HTMLElement>(null);
  const [away, setAway] = useState(false);
  const toEnd = (): void => box.current?.scrollTo({ top: 0 });
  const lastInput = useComputed(() => of.entries.value.findLast(isOwn)?.id);
  useEffect(toEnd, [lastInput.value]);

  const onScroll = (): void => {
    if (!box.current) return;
    const { scrollTop, scrollHeight, clientHeight } = box.current;
    of.following = scrollTop > -40;
    setAway(!of.following);
    const short = scrollHeight <= clientHeight;
    if (short || (!of.following && scrollHeight - clientHeight + scrollTop < pagingMargin)) attempt(of.loadOlder());
  };
  // A page may add too little to scroll: results draw no rows of their own.
  const oldest = useComputed(() => of.entries.value[0]?.id);
  useEffect(onScroll, [oldest.value]);
  return (
    <>
      <Header of={of} />
      <main ref={box} class="transcript" aria-label="Conversation" tabIndex={0} onScroll={onScroll}>
        <div class="entries">
          <Entries of={of} />
          <Approvals threadId={of.id} />
          <Progress of={of} />
        </div>
      </main>
      {away && (
        <div class="to-end">
          <IconButton kind="secondary" icon="arrow-down" label="Go to the end" onClick={toEnd} />
        </div>
      )}
    </>
  );
}

function Header({ of }: { of: Conversation }): JSX.Element {
  const thread = of.thread.value;
  const leave = (): void => {
    showThread('');
    focusComposer();
  };
  return (
    <header>
      <IconButton icon="arrow-left" label="Back to the start" onClick={leave} />
      <h1 class="ellipsis">{thread && titleOf(thread)}</h1>
      {shared.folder.value && (
        <Button kind="quiet" icon="root-folder" label={shared.folder.value} onClick={() => run('selectFolder')} />
      )}
    </header>
  );
}

/** Says what the thread is doing, to screen readers too. */
function Progress({ of }: { of: Conversation }): JSX.Element {
  const status = of.thread.value?.status;
  const retrying = of.retrying.value;
  const ended = of.entries.value.at(-1)?.kind === 'turnEnd';
  return (
    <div class="progress" role="status">
      {of.unreadable.value > 0 && (
        <p class="remark warning">{count(of.unreadable.value, 'damaged record')} left out.</p>
      )}
      {status === 'running' && (
        <p class={retrying ? 'remark warning' : 'remark'}>
          <Icon name="loading" />
          {retrying
            ? `${sentence(retrying.reason)}. Trying again in ${Math.ceil(retrying.waitMs / 1000)} s (attempt ${retrying.attempt}).`
            : 'Working…'}
        </p>
      )}
      {status === 'waiting' && <span class="hidden">Waiting for your decision</span>}
      {status === 'interrupted' && !ended && (
        <p class="remark">
          <Icon name="debug-pause" /> This turn was interrupted.
          <Button label="Resume" onClick={resume} />
        </p>
      )}
    </div>
  );
}
