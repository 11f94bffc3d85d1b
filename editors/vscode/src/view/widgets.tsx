import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../wording';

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

/** A quiet line of the transcript that opens to say more. */
export function Step({
  icon,
  label,
  open,
  children,
}: { icon: string; label: string } & Pick<DisclosureProps, 'open' | 'children'>): JSX.Element {
  const summary = (
    <>
      <Icon name={icon} />
      <span class="ellipsis">{label}</span>
    </>
  );
  return (
    <Disclosure class="step" summary={summary} open={open}>
      {children}
    </Disclosure>
  );
}

interface NoticeProps {
  /** The icon's name. */
  kind: string;
  onClose?: () => void;
  children: ComponentChildren;
}

export function Notice({ kind, onClose, children }: NoticeProps): JSX.Element {
  return (
    <div class={`notice ${kind}`} role={kind === 'error' ? 'alert' : 'status'}>
      <Icon name={kind} />
      <div class="body">{children}</div>
      {onClose && <IconButton icon="close" label="Dismiss" onClick={onClose} />}
    </div>
  );
}

/** One of the server's sentences, with what it puts in backquotes set as code. */
export function Quoted({ text }: { text: string }): JSX.Element {
  return <>{text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? <code>{piece}</code> : piece))}</>;
}

interface PagedProps<T> {
  items: T[];
  row: (item: T) => JSX.Element;
  noun: string;
  size: number;
}

/** Lists items, some at a time. */
export function Paged<T>({ items, row, noun, size }: PagedProps<T>): JSX.Element {
  const [shown, setShown] = useState(size);
  return (
    <>
      {items.slice(0, shown).map(row)}
      {items.length > shown && (
        <Button
          kind="quiet"
          label={`Show more (${count(items.length - shown, noun)})`}
          onClick={() => setShown(shown + size)}
        />
      )}
    </>
  );
}
