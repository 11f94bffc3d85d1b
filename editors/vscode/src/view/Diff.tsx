import type { JSX } from 'preact';
import { revealed } from './format';
import { Paged } from './widgets';

const kinds: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'gap', '\\': 'muted' };

/** The lines of a unified diff, without the file header. */
function linesOf(diff: string): string[] {
  const lines = diff.replace(/\n$/, '').split(/\r?\n/);
  return lines.slice(lines.findIndex((line) => line.startsWith('@@')) + 1);
}

export function Diff({ diff }: { diff: string }): JSX.Element {
  const row = (line: string): JSX.Element => {
    const kind = kinds[line.charAt(0)] ?? '';
    return <div class={kind}>{kind === 'gap' ? '⋯' : revealed(line.replace(/\r$/, ''))}</div>;
  };
  return (
    <div class="diff" tabIndex={0}>
      <Paged items={linesOf(diff)} row={row} noun="line" size={200} />
    </div>
  );
}

export function sizeOf(diff: string): { added: number; removed: number } {
  const lines = linesOf(diff);
  const starting = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return { added: starting('+'), removed: starting('-') };
}

export function Size({ added, removed }: { added: number; removed: number }): JSX.Element {
  return (
    <span class="size">
      {added > 0 && <span class="added">+{added}</span>}
      {removed > 0 && <span class="removed">−{removed}</span>}
    </span>
  );
}
