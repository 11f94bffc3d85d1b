import type { ComponentChildren, JSX } from 'preact';
import { Fragment } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { submits } from './Field';
import { useLoaded } from './load';
import { Icon } from './widgets';

export interface Item {
  label: string;
  /** Beside the label, and under it. */
  note?: string;
  detail?: string;
  icon?: string;
  group?: string;
  checked?: boolean;
  /** Picking it runs this, or else searches for the query. */
  pick?: () => void;
  query?: string;
}

export interface Cursor {
  id: string;
  index: number;
  /** Moves or picks for a key, and says whether it did. */
  handle: (event: KeyboardEvent) => boolean;
}

/** The keyboard's place in a list that another element drives. */
export function useCursor(items: Item[]): Cursor {
  const id = useId();
  const [moved, setMoved] = useState({ index: 0, first: '' });
  const first = `${items.length} ${items[0]?.label}`;
  const index =
    moved.first === first
      ? moved.index
      : Math.max(
          items.findIndex(({ checked }) => checked),
          0,
        );
  const handle = (event: KeyboardEvent): boolean => {
    const step = { ArrowDown: 1, ArrowUp: items.length - 1 }[event.key];
    if (items.length === 0 || (step === undefined && !submits(event))) return false;
    event.preventDefault();
    if (step === undefined) items[index]?.pick?.();
    else setMoved({ index: (index + step) % items.length, first });
    return true;
  };
  return { id, index, handle };
}

export function List({
  name,
  items,
  cursor: { id, index },
}: {
  name: string;
  items: Item[];
  cursor: Cursor;
}): JSX.Element {
  useLayoutEffect(() => document.getElementById(`${id}-${index}`)?.scrollIntoView({ block: 'nearest' }), [index]);
  return (
    <div class="list" id={id} role="listbox" aria-label={name} onMouseDown={(event) => event.preventDefault()}>
      {items.map(({ label, note, detail, icon, group, checked, pick }, i) => (
        <Fragment key={i}>
          {group !== items[i - 1]?.group && (
            <div class="group" role="presentation">
              {group}
            </div>
          )}
          <div class="option" id={`${id}-${i}`} role="option" aria-selected={i === index} onClick={pick}>
            {icon && <Icon name={icon} />}
            <div class="body">
              <div>
                {label}
                {note && <span class="muted note">{note}</span>}
              </div>
              {detail && <div class="muted small">{detail}</div>}
            </div>
            {checked && <Icon name="check" />}
          </div>
        </Fragment>
      ))}
    </div>
  );
}

interface PopoverProps {
  name: string;
  face: ComponentChildren;
  kind?: 'secondary' | 'quiet';
  content: (close: () => void) => JSX.Element;
}

/** A button that opens a panel. The browser closes it on Escape or a click elsewhere, and returns the focus. */
export function Popover({ name, face, kind = 'quiet', content }: PopoverProps): JSX.Element {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const panel = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  useLayoutEffect(() => {
    if (!open || !button.current || !panel.current) return;
    const { left, top } = button.current.getBoundingClientRect();
    panel.current.style.setProperty('--left', `${left}px`);
    panel.current.style.setProperty('--top', `${top}px`);
    panel.current.querySelector<HTMLElement>('input, [tabindex]')?.focus();
  }, [open]);
  const onFocusOut = ({ relatedTarget: next }: FocusEvent): void => {
    if (next instanceof Node && next !== button.current && !panel.current?.contains(next)) panel.current?.hidePopover();
  };
  return (
    <>
      <button ref={button} type="button" class={`button ${kind}`} title={name} aria-label={name} popovertarget={id}>
        {face}
      </button>
      <div
        ref={panel}
        id={id}
        class="popover"
        popover="auto"
        onFocusOut={onFocusOut}
        onToggle={(event) => setOpen(event.newState === 'open')}
      >
        {open && content(() => panel.current?.hidePopover())}
      </div>
    </>
  );
}

interface MenuProps {
  name: string;
  label: string;
  icon?: string;
  kind?: 'secondary' | 'quiet';
  /** The placeholder of a search box, if it has one. */
  search?: string;
  items: (query: string) => Promise<Item[]>;
}

export function Menu(props: MenuProps): JSX.Element {
  const { name, label, icon, kind } = props;
  const face = (
    <>
      {icon && <Icon name={icon} />}
      <span class="ellipsis">{label}</span>
      <Icon name="chevron-down" />
    </>
  );
  return <Popover name={name} kind={kind} face={face} content={(close) => <Options {...props} close={close} />} />;
}

function Options({ name, search, items: load, close }: MenuProps & { close: () => void }): JSX.Element {
  const [query, setQuery] = useState('');
  const items = (useLoaded(() => load(query), [query]) ?? []).map((item) => ({
    ...item,
    pick: (): void => {
      if (item.query) return setQuery(item.query);
      close();
      item.pick?.();
    },
  }));
  const cursor = useCursor(items);
  const driver = {
    'aria-controls': cursor.id,
    'aria-activedescendant': `${cursor.id}-${cursor.index}`,
    onKeyDown: cursor.handle,
  };
  return search ? (
    <>
      <input
        type="text"
        role="combobox"
        aria-expanded
        aria-label={search}
        placeholder={search}
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
        {...driver}
      />
      <List name={name} items={items} cursor={cursor} />
    </>
  ) : (
    <div class="driver" role="group" tabIndex={-1} {...driver}>
      <List name={name} items={items} cursor={cursor} />
    </div>
  );
}
