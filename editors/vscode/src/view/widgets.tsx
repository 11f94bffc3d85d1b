import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { attempt } from './host';

export function Icon({ name }: { name: string }): JSX.Element {
  return (
    <i class={`codicon codicon-${name} ${name === 'loading' ? 'codicon-modifier-spin' : ''}`} aria-hidden="true" />
  );
}

interface ButtonProps {
  label: string;
  onClick: () => void;
  icon?: string;
  title?: string;
  kind?: 'primary' | 'secondary' | 'quiet';
  disabled?: boolean;
}

export function Button({ label, icon, kind = 'secondary', ...rest }: ButtonProps): JSX.Element {
  return (
    <button type="button" class={`button ${kind}`} {...rest}>
      {icon && <Icon name={icon} />}
      <span class="ellipsis">{label}</span>
    </button>
  );
}

export function IconButton({ label, icon, kind = 'quiet', ...rest }: ButtonProps & { icon: string }): JSX.Element {
  return (
    <button type="button" class={`button icon ${kind}`} title={label} aria-label={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

interface DisclosureProps {
  class?: string;
  summary: ComponentChildren;
  /** Buttons at the end of the summary's line. */
  actions?: ComponentChildren;
  /** Holds until the user opens or closes it. */
  open?: boolean;
  /** Only drawn while open. */
  children: ComponentChildren;
}

export function Disclosure({
  class: name = '',
  summary,
  actions,
  open: byDefault = false,
  children,
}: DisclosureProps): JSX.Element {
  const [toggled, setToggled] = useState<boolean>();
  const open = toggled ?? byDefault;
  const toggle = ({ currentTarget: summary }: { currentTarget: HTMLElement }): void => {
    const { top } = summary.getBoundingClientRect();
    setToggled(!open);
    // The transcript grows upwards from its end, which would carry the line away from the pointer.
    requestAnimationFrame(() => summary.closest('.transcript')?.scrollBy(0, summary.getBoundingClientRect().top - top));
  };
  return (
    <div class={`disclosure ${name}`}>
      <div class="line">
        <button type="button" class="summary" aria-expanded={open} onClick={toggle}>
          {summary}
          <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        </button>
        {actions}
      </div>
      {open && <div class="details">{children}</div>}
    </div>
  );
}

interface FieldProps {
  label: string;
  value?: string;
  submit: string;
  /** An empty text may be submitted. */
  optional?: boolean;
  onSubmit: (text: string) => void;
  onCancel: () => void;
}

/** A text box that opens in place, at the user's request, and takes the focus. */
export function Field({ label, value = '', submit, optional, onSubmit, onCancel }: FieldProps): JSX.Element {
  const [text, setText] = useState(value);
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => box.current?.focus(), []);
  const ready = optional === true || text.trim() !== '';
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape') onCancel();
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
        <Button label="Cancel" onClick={onCancel} />
      </div>
    </div>
  );
}

/** Enter submits, unless it breaks the line or confirms an input method's text. */
export function submits(event: KeyboardEvent): boolean {
  return event.key === 'Enter' && !event.shiftKey && !event.isComposing;
}

/** One of the server's sentences, with what it puts in backquotes set as code. */
export function Quoted({ text }: { text: string }): JSX.Element {
  return <>{text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? <code>{piece}</code> : piece))}</>;
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

export function PathLabel({ path }: { path: string }): JSX.Element {
  const name = baseName(path);
  return (
    <span class="path ellipsis" title={path}>
      {name} <span class="muted">{path.slice(0, Math.max(path.lastIndexOf(name) - 1, 0))}</span>
    </span>
  );
}

/** Loads a value, again whenever a key changes. The last value stays until the next has come. */
export function useLoaded<T>(load: () => Promise<T> | undefined, keys: unknown[]): T | undefined {
  const [value, setValue] = useState<T>();
  useEffect(() => {
    let wanted = true;
    attempt(Promise.resolve(load()).then((loaded) => wanted && setValue(loaded)));
    return () => {
      wanted = false;
    };
  }, keys);
  return value;
}
