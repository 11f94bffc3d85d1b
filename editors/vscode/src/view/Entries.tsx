import type { JSX } from 'preact';
import { memo } from 'preact/compat';
import type * as rpc from '../protocol';
import { isOwn, type Conversation } from './conversation';
import { attempt, call } from './host';
import { useLoaded } from './load';
import { Markdown } from './Markdown';
import { Remark } from './Remark';
import { ToolCall } from './ToolCall';
import { TurnEnd } from './TurnEnd';
import { UserMessage } from './UserMessage';
import { Button, Step } from './widgets';

/** The entries of a thread, or of a sub-agent inside it, and then what is streaming. */
export function Entries({ of, nested = false }: { of: Conversation; nested?: boolean }): JSX.Element {
  const entries = of.entries.value;
  const results = new Map(entries.flatMap((entry) => (entry.result ? [[entry.result.callId, entry] as const] : [])));
  const ends = entries.filter(({ end }) => end);
  const turns = useLoaded(
    () =>
      nested || !ends.length
        ? undefined
        : call('checkpoint/list', { threadId: of.id, limit: Math.min(ends.length + 2, 1000) }),
    [ends.length, ends.at(-1)?.id, entries.findLast(({ kind }) => kind === 'user')?.id],
  );
  const fileCounts = countsByEnd(entries, turns?.checkpoints ?? []);
  const last = entries.findLast(({ kind }) => kind !== 'settings' && kind !== 'note' && kind !== 'compaction');

  const row = (entry: rpc.Entry): JSX.Element | null => {
    // A reply has the key that it had while it streamed, and so keeps what was drawn.
    if (entry.kind === 'assistant') return <Reply key={`after ${entry.parentId}`} of={of} entry={entry} />;
    if (isOwn(entry)) return <UserMessage key={entry.id} threadId={of.id} entry={entry} />;
    if (entry.call) return <ToolCall key={entry.id} of={of} call={entry.call} outcome={results.get(entry.id)} />;
    if (!entry.end) return <Remark key={entry.id} entry={entry} />;
    if (nested) return null;
    return (
      <TurnEnd
        key={entry.id}
        threadId={of.id}
        entry={entry}
        files={fileCounts.get(entry.id) ?? 0}
        last={entry === last}
      />
    );
  };
  return (
    <>
      {of.hasMore.value && (
        <Button kind="quiet" icon="history" label="Show earlier messages" onClick={() => attempt(of.loadOlder())} />
      )}
      {[...entries.map(row), <Reply key={`after ${entries.at(-1)?.id}`} of={of} />]}
    </>
  );
}

/** How many files each message led to changing, by its last turnEnd: a resumed turn has several. */
function countsByEnd(entries: rpc.Entry[], turns: rpc.Checkpoint[]): Map<rpc.EntryID, number> {
  const files = new Map(turns.map((turn) => [turn.turnId, turn.files]));
  const counts = new Map<rpc.EntryID, number>();
  let end: rpc.EntryID | undefined;
  for (const entry of entries.toReversed()) {
    if (entry.end) end ??= entry.id;
    if (!files.has(entry.id)) continue;
    if (end) counts.set(end, files.get(entry.id) ?? 0);
    files.delete(entry.id);
    end = undefined;
  }
  // The oldest end's message is on an earlier page.
  if (end) counts.set(end, [...files.values()][0] ?? 0);
  return counts;
}

/** The model's words: an entry's, or without one those that are streaming. */
const Reply = memo(({ of, entry }: { of: Conversation; entry?: rpc.Entry }) => {
  const text = entry ? entry.text : of.text.value;
  const reasoning = entry ? entry.reasoning : of.reasoning.value;
  if (!text && !reasoning) return null;
  const thinking = !entry && !text;
  return (
    <article class="reply" aria-label="Agent" aria-busy={!entry}>
      {reasoning && (
        <Step icon="lightbulb" label={thinking ? 'Thinking…' : 'Reasoning'} open={thinking}>
          <Markdown text={reasoning} />
        </Step>
      )}
      {text && <Markdown text={text} />}
    </article>
  );
});
