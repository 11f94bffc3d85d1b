import { computed, signal } from '@preact/signals';
import { createRef, type JSX } from 'preact';
import { useState } from 'preact/hooks';
import type * as rpc from '../protocol';
import { Chip, labelOf } from './Attachments';
import { builtinOf, complete, wordAt } from './completion';
import { attachImages, attachments, compose, draft, inputOf, send, type WhileActive } from './draft';
import { submits } from './Field';
import { focusComposer } from './focus';
import { shared } from './host';
import { useLoaded } from './load';
import { List, useCursor } from './Menu';
import { Meter } from './Meter';
import { ModelPicker, ModePicker } from './Pickers';
import { rewound } from './rewinding';
import { active, stop } from './state';
import { Button, IconButton } from './widgets';

const box = createRef<HTMLTextAreaElement>();

/** The editor's selection goes with one message, unless the user removes it first. */
const spent = signal<rpc.Part | null>(null);
const selection = computed(() => {
  const part = shared.editor.value;
  const attached = attachments.value.some(
    (other) => part && other.path === part.path && labelOf(other) === labelOf(part),
  );
  return part !== spent.value && !attached ? part : null;
});

const empty = computed(() => !draft.value.trim() && attachments.value.length === 0);

function submit(whileActive: WhileActive): void {
  if (empty.value) return;
  const builtin = builtinOf(draft.value);
  if (builtin) {
    builtin.run();
  } else {
    const selected = selection.value?.type === 'selection' ? [selection.value] : [];
    send(inputOf(draft.value, [...attachments.value, ...selected]), whileActive);
    if (shared.editor.value?.type === 'selection') spent.value = shared.editor.value;
    attachments.value = [];
    rewound.value = undefined;
  }
  draft.value = '';
  focusComposer();
}

function replaceWord(text: string): void {
  if (!box.current) return;
  const caret = box.current.selectionStart;
  box.current.setRangeText(text, caret - wordAt(box.current.value.slice(0, caret)).length, caret, 'end');
  box.current.dispatchEvent(new Event('input'));
}

export function Composer(): JSX.Element {
  const [word, setWord] = useState('');
  const found = useLoaded(
    () => (word ? complete(word, replaceWord).then((items) => ({ word, items })) : undefined),
    [word],
  );
  const items = word && found ? found.items : [];
  const cursor = useCursor(items);

  const onInput = ({ currentTarget }: { currentTarget: HTMLTextAreaElement }): void => {
    draft.value = currentTarget.value;
    setWord(wordAt(currentTarget.value.slice(0, currentTarget.selectionStart)));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (word && found?.word !== word && submits(event)) return event.preventDefault(); // The list is not this word's yet.
    if (cursor.handle(event)) return;
    if (event.key === 'Tab' && !event.shiftKey && items.length > 0) {
      event.preventDefault();
      items[cursor.index]?.pick?.();
    } else if (event.key === 'Escape' && !event.isComposing) {
      if (items.length === 0 && active.value) stop();
      setWord('');
    } else if (submits(event)) {
      event.preventDefault();
      submit(event.altKey ? 'turn/queue' : 'turn/steer');
      setWord('');
    } else if (['ArrowLeft', 'ArrowRight', 'Home', 'End'].includes(event.key)) {
      setWord('');
    }
  };
  return (
    <div
      class="composer"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => attachImages(event, event.dataTransfer)}
    >
      {items.length > 0 && (
        <div class="completions">
          <List name="Completions" items={items} cursor={cursor} />
        </div>
      )}
      <Context />
      <textarea
        ref={box}
        aria-label="Message"
        aria-controls={items.length > 0 ? cursor.id : undefined}
        aria-activedescendant={items.length > 0 ? `${cursor.id}-${cursor.index}` : undefined}
        placeholder={active.value ? 'Enter steers, Alt+Enter queues' : 'Ask anything, @ files, / commands'}
        value={draft}
        onInput={onInput}
        onKeyDown={onKeyDown}
        onPaste={(event) => attachImages(event, event.clipboardData)}
        onClick={() => setWord('')}
        onBlur={() => setWord('')}
      />
      <div class="line">
        <ModePicker />
        <ModelPicker />
        <span class="spacer" />
        <Meter />
        <SendButtons />
      </div>
    </div>
  );
}

function Context(): JSX.Element {
  const offered = selection.value;
  const remove = (part: rpc.Part): void => {
    attachments.value = attachments.value.filter((other) => other !== part);
    focusComposer();
  };
  return (
    <div class="chips">
      {attachments.value.map((part) => (
        <Chip part={part} onRemove={() => remove(part)} />
      ))}
      {offered?.type === 'selection' && <Chip part={offered} onRemove={() => (spent.value = offered)} />}
      {offered?.type === 'file' && (
        <span class="chip offer">
          <Button
            kind="quiet"
            icon="add"
            label={labelOf(offered)}
            title="Attach the open file"
            onClick={() => compose(undefined, [offered])}
          />
        </span>
      )}
    </div>
  );
}

function SendButtons(): JSX.Element {
  if (!active.value)
    return (
      <IconButton
        kind="primary"
        icon="arrow-up"
        label="Send"
        disabled={empty.value}
        onClick={() => submit('turn/queue')}
      />
    );
  return (
    <>
      {!empty.value && (
        <IconButton
          icon="list-ordered"
          label="Queue for the next turn (Alt+Enter)"
          onClick={() => submit('turn/queue')}
        />
      )}
      <IconButton kind="secondary" icon="stop-circle" label="Stop (Escape)" onClick={stop} />
      {!empty.value && (
        <IconButton
          kind="primary"
          icon="arrow-up"
          label="Steer this turn (Enter)"
          onClick={() => submit('turn/steer')}
        />
      )}
    </>
  );
}
