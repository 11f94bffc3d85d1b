import type { Env } from 'markdown-it';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { attempt, tell } from './host';
import { blocksOf, parseLocation, toDOM } from './markup';

// One task draws for at most this long, and this much text, whose layout is paid for afterwards.
const sliceMs = 6;
const sliceLength = 8000;
// Short blocks are drawn together, so that a slow machine still gets through a long reply.
const minStep = 1500;
// A block that is still growing is drawn afresh each time up to this length. Beyond, it grows as plain text.
const maxRedrawn = 6000;

/**
 * Draws text that grows at its end. Finished blocks are drawn once, so the
 * cost of a delta follows the last block and not the message.
 */
class Painter {
  private text = '';
  private streaming = false;
  private env: Env = {};
  /** How much of the text has been cut into finished blocks, and those not yet drawn. */
  private cut = 0;
  private blocks: string[] = [];
  /** The nodes of the unfinished block, and how much of it they show. */
  private tail: ChildNode[] = [];
  private tailLength = 0;

  constructor(private readonly element: HTMLElement) {}

  set(text: string, streaming: boolean): void {
    if (!text.startsWith(this.text) || (streaming && !this.streaming)) {
      this.element.replaceChildren();
      Object.assign(this, { env: {}, cut: 0, blocks: [], tail: [], tailLength: 0 });
    }
    this.text = text;
    this.streaming = streaming;
    schedule(this);
  }

  /** Draws some more and returns its length, or 0 when all is drawn. */
  step(): number {
    if (this.blocks.length === 0 && this.cut + (this.streaming ? this.tailLength : 0) < this.text.length) this.split();
    if (this.blocks.length === 0) return this.drawTail();
    let block = '';
    while (this.blocks.length > 0 && block.length < minStep) block += this.blocks.shift();
    this.dropTail();
    this.element.append(...toDOM(block, this.env));
    return block.length;
  }

  private split(): void {
    if (!this.streaming) {
      this.blocks = blocksOf(this.text.slice(this.cut), this.env);
    } else {
      // Only a whole line shows what it begins, and the last block may yet go on.
      const lines = this.text.slice(this.cut, this.text.lastIndexOf('\n') + 1);
      this.blocks = blocksOf(lines, this.env).slice(0, -1);
    }
    for (const block of this.blocks) this.cut += block.length;
  }

  private drawTail(): number {
    const rest = this.text.slice(this.cut);
    if (rest.length === this.tailLength) return 0;
    const redraw = this.tailLength < maxRedrawn;
    const piece = redraw ? rest.slice(0, maxRedrawn) : rest.slice(this.tailLength, this.tailLength + sliceLength);
    if (redraw) this.dropTail();
    const last = this.tail.at(-1);
    if (last instanceof HTMLElement && last.className === 'plain' && last.textContent.length < maxRedrawn) {
      last.append(piece);
    } else {
      const nodes = redraw ? toDOM(piece, { references: { ...this.env.references } }) : [plain(piece)];
      this.element.append(...nodes);
      this.tail.push(...nodes);
    }
    this.tailLength += piece.length;
    return piece.length;
  }

  private dropTail(): void {
    for (const node of this.tail) node.remove();
    this.tail = [];
    this.tailLength = 0;
  }
}

function plain(text: string): HTMLElement {
  return Object.assign(document.createElement('div'), { className: 'plain', textContent: text });
}

// The last to ask is drawn first: on a new page, that is the message nearest the end.
const queue: Painter[] = [];

function schedule(painter: Painter): void {
  if (queue.length === 0) queueMicrotask(drawSlice);
  if (!queue.includes(painter)) queue.push(painter);
}

function drawSlice(): void {
  const deadline = performance.now() + sliceMs;
  for (let drawn = 0; queue.length > 0 && drawn < sliceLength && performance.now() < deadline;) {
    const length = queue.at(-1)?.step() ?? 0;
    if (length === 0) queue.pop();
    drawn += length;
  }
  if (queue.length > 0) requestAnimationFrame(() => setTimeout(drawSlice));
}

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

export function Markdown({ text, streaming = false }: { text: string; streaming?: boolean }): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const painter = useRef<Painter | null>(null);
  useLayoutEffect(() => {
    if (element.current) (painter.current ??= new Painter(element.current)).set(text, streaming);
  }, [text, streaming]);
  return <div ref={element} class="markdown" onClick={activate} onKeyDown={activate} />;
}
