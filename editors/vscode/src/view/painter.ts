import type { Env } from 'markdown-it';
import { definitionsIn, toDOM } from './markup';
import { firstCut } from './pieces';

// One task draws for at most this long, and this much text, whose layout is paid for afterwards.
const sliceMs = 6;
const sliceLength = 2500;
// Drawing the tail again turns it into garbage, and much garbage means long pauses. So a longer tail waits longer.
const tailPerMs = 15;
const longestWaitMs = 150;

/**
 * Draws Markdown that grows at its end. Each finished piece is drawn once, so
 * the cost of a delta follows the last piece and not the message.
 */
export class Painter {
  private text = '';
  private env: Env = {};
  /** How much of the text is drawn for good, and the last cut's lead. */
  private done = 0;
  private lead?: string;
  /** The nodes that show the rest, and whether they are out of date. */
  private tail: ChildNode[] = [];
  private stale = false;
  private restUntil = 0;
  private timer?: number;

  constructor(private readonly element: HTMLElement) {}

  set(text: string): void {
    if (!this.text || !text.startsWith(this.text)) {
      skipOutOfView(this.element, text);
      this.element.replaceChildren();
      Object.assign(this, { env: definitionsIn(text), done: 0, lead: undefined, tail: [], restUntil: 0 });
    }
    this.text = text;
    this.stale = true;
    const wait = this.restUntil - performance.now();
    window.clearTimeout(this.timer);
    if (wait > 0) this.timer = window.setTimeout(schedule, wait, this);
    else schedule(this);
  }

  /** Draws some more and returns its length, or 0 when all is drawn. */
  step(): number {
    if (!this.stale) return 0;
    for (const node of this.tail.splice(0)) node.remove();
    const lead = this.lead ?? '';
    const rest = lead + this.text.slice(this.done);
    const cut = firstCut(rest);
    if (!cut) {
      // A link's definition that is still being written must not be kept.
      this.tail = this.draw(rest, { references: { ...this.env.references } });
      this.stale = false;
      this.restUntil = performance.now() + Math.min(rest.length / tailPerMs, longestWaitMs);
      return rest.length;
    }
    const markdown = rest.slice(0, cut.at);
    skipOutOfView(this.draw(markdown, this.env)[0], markdown);
    this.done += cut.at - lead.length;
    this.lead = cut.lead;
    return cut.at;
  }

  /** Adds a piece, and returns the elements that hold it. */
  private draw(markdown: string, env: Env): [HTMLElement, ...HTMLElement[]] {
    const piece = Object.assign(document.createElement('div'), { className: 'piece' });
    piece.append(...toDOM(markdown, env));
    const before = this.element.lastElementChild?.lastElementChild;
    const code = this.lead !== undefined && before ? carryOn(before, piece.firstElementChild) : undefined;
    if (piece.firstElementChild) this.element.append(piece);
    return code ? [code, piece] : [piece];
  }
}

/**
 * Lets the browser skip an element while it is out of view, at a guessed height.
 * This is not for the tail: Chromium walks the whole page when such an element comes or goes.
 */
function skipOutOfView(element: HTMLElement, text: string): void {
  const lines = text.split('\n').length + (element.tagName === 'CODE' ? 0 : text.length / 60);
  element.style.contentVisibility = 'auto';
  element.style.containIntrinsicHeight = `auto ${Math.round(lines * 20)}px`;
}

/** Makes the rest of a divided block follow its start. Code moves into the start's box, and is returned. */
function carryOn(start: Element, rest: Element | null): HTMLElement | undefined {
  rest?.classList.add('continued');
  if (start instanceof HTMLOListElement && rest instanceof HTMLOListElement) {
    rest.start = start.start + start.childElementCount;
  }
  const box = start.querySelector(':scope > pre');
  const code = rest?.querySelector<HTMLElement>(':scope > pre > code');
  if (!box || !code) return undefined;
  rest?.remove();
  return box.appendChild(code);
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
