import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button } from './widgets';

interface FieldProps {
  label: string;
  value?: string;
  submit: string;
  /** An empty text may be submitted. */
  optional?: boolean;
  onSubmit: (text: string) => void;
  onCancel: () => void;
}

/** A text box that opens in place, at the user's request, and takes the focus. Cancelling hands it to what holds the box. */
export function Field({ label, value = '', submit, optional, onSubmit, onCancel }: FieldProps): JSX.Element {
  const [text, setText] = useState(value);
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  const ready = optional === true || text.trim() !== '';
  const cancel = (): void => {
    box.current?.parentElement?.closest<HTMLElement>('[tabindex]')?.focus();
    onCancel();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape' && !event.isComposing) cancel();
    if (!submits(event)) return;
    event.preventDefault();
    if (ready) onSubmit(box.current?.value.trim() ?? '');
  };
  return (
    <div class="field">
      <textarea
        ref={box}
        aria-label={label}
        placeholder={label}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="buttons">
        <Button kind="primary" label={submit} disabled={!ready} onClick={() => onSubmit(text.trim())} />
        <Button label="Cancel" onClick={cancel} />
      </div>
    </div>
  );
}

/** Enter submits, unless it breaks the line or confirms an input method's text. */
export function submits(event: KeyboardEvent): boolean {
  return event.key === 'Enter' && !event.shiftKey && !event.isComposing;
}
