// Cuts Markdown into pieces that can each be drawn alone. It looks at a bounded
// stretch of the text, so no piece costs more for being part of a long reply.

import markdownIt, { type Token } from 'markdown-it';

// Short blocks go together up to the first length. One block is divided where it
// allows that from the second, and anywhere at the third.
const short = 1500;
const long = 3000;
const longest = 12_000;

// Finds where blocks begin, without the cost of their content.
const splitter = markdownIt().disable(['inline', 'linkify', 'text_join']);

export interface Cut {
  at: number;
  /** Set if the cut is inside a block: what must precede the rest, such as a table's head. */
  lead?: string;
}

/** Finds the end of the first piece that no further text could change, if there is one yet. */
export function firstCut(text: string): Cut | undefined {
  for (const length of [short, long, longest]) {
    const lines = text.slice(0, length).split(/(?<=\n)/);
    // The start of a line does not yet show what it begins.
    if (/^[^\n]{0,200}$/.test(lines.at(-1) ?? '')) lines.pop();
    // A lone carriage return would count as a line.
    const tokens = splitter.parse(lines.join('').replace(/\r(?!\n)/g, ' '), {});
    const lastBlock = startOfLast(tokens, ({ level }) => level === 0);
    if (lastBlock) return { at: offsetOf(lines, lastBlock) };
    if (text.length <= length) return undefined;
    const cut = length > short ? divide(tokens, lines) : undefined;
    if (cut) return cut;
    if (length === longest) return { at: length, lead: tokens[0]?.type === 'fence' ? fenceOf(tokens[0]) : '' };
  }
  return undefined;
}

/** Cuts one block before its last item or row, or between its lines or words. */
function divide(tokens: Token[], lines: string[]): Cut | undefined {
  const [block] = tokens;
  const [first = 0, end = 0] = block?.map ?? [];
  const before = (line: number | undefined, lead = ''): Cut | undefined =>
    line ? { at: offsetOf(lines, line), lead } : undefined;
  switch (block?.type) {
    case 'bullet_list_open':
    case 'ordered_list_open':
      return before(startOfLast(tokens, ({ level }) => level === 1));
    case 'table_open':
      return end - first > 3 ? before(end - 1, lines.slice(first, first + 2).join('')) : undefined;
    case 'fence': {
      // Highlighting starts anew after the cut, and an empty line is seldom inside a string or comment.
      const empty = lines.slice(0, end - 1).findLastIndex((line) => !line.trim());
      const line = empty > first + 1 ? empty : end - 1;
      return line > first + 1 ? before(line, lines[first]) : undefined;
    }
    case 'paragraph_open': {
      if (end - first > 1) return before(end - 1);
      const space = lines[first]?.trimEnd().lastIndexOf(' ') ?? -1;
      return space > 0 ? { at: offsetOf(lines, first) + space + 1, lead: '' } : undefined;
    }
    default:
      return undefined;
  }
}

/** The line on which the last of some blocks begins, unless that is also the first. */
function startOfLast(tokens: Token[], matches: (token: Token) => boolean): number | undefined {
  const blocks = tokens.filter((token) => token.map && matches(token));
  return blocks.slice(1).at(-1)?.map?.[0];
}

function offsetOf(lines: string[], line: number): number {
  return lines.slice(0, line).reduce((sum, { length }) => sum + length, 0);
}

function fenceOf({ markup, info }: Token): string {
  return `${markup}${info}`.slice(0, 100) + '\n';
}
