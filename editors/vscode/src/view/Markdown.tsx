import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { attempt, tell } from './host';
import { parseLocation } from './markup';
import { Painter } from './painter';

function activate(event: MouseEvent | KeyboardEvent): void {
  const target = (event.target as Element).closest<HTMLElement>('[data-path], .code button');
  if (target?.dataset.path) {
    if (!('key' in event) || event.key === 'Enter') tell('openFile', parseLocation(target.dataset.path));
  } else if (target && !('key' in event)) {
    attempt(navigator.clipboard.writeText(target.nextElementSibling?.textContent ?? ''));
    const icon = target.firstElementChild?.classList;
    icon?.replace('codicon-copy', 'codicon-check');
    setTimeout(() => icon?.replace('codicon-check', 'codicon-copy'), 1500);
  }
}

export function Markdown({ text }: { text: string }): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const painter = useRef<Painter | null>(null);
  useLayoutEffect(() => {
    if (element.current) (painter.current ??= new Painter(element.current)).set(text);
  }, [text]);
  return <div ref={element} class="markdown" onClick={activate} onKeyDown={activate} />;
}
