import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ChangedFile } from '../bridge';
import { count } from '../wording';
import { revealed } from './format';
import { Button, Icon, PathLabel } from './widgets';

const linesAtOnce = 200;
const kinds: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'gap', '\\': 'muted' };

/** The lines of a unified diff, without the file header. */
function linesOf(diff: string): string[] {
  const lines = diff.replace(/\n$/, '').split(/\r?\n/);
  return lines.slice(lines.findIndex((line) => line.startsWith('@@')) + 1);
}

export function Diff({ diff }: { diff: string }): JSX.Element {
  const [shown, setShown] = useState(linesAtOnce);
  const lines = linesOf(diff);
  return (
    <div class="diff" tabIndex={0}>
      <div class="diff-lines">
        {lines.slice(0, shown).map((line) => {
          const kind = kinds[line.charAt(0)] ?? '';
          return <div class={kind}>{kind === 'gap' ? '⋯' : revealed(line.replace(/\r$/, ''))}</div>;
        })}
      </div>
      {lines.length > shown && (
        <Button
          kind="quiet"
          label={`Show more (${count(lines.length - shown, 'line')})`}
          onClick={() => setShown(shown + linesAtOnce)}
        />
      )}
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

const icons = { created: 'diff-added', modified: 'diff-modified', deleted: 'diff-removed' };
const filesAtOnce = 50;

/** Lists items, a screenful at a time. */
export function Paged<T>({ items, row }: { items: T[]; row: (item: T) => JSX.Element }): JSX.Element {
  const [shown, setShown] = useState(filesAtOnce);
  return (
    <>
      {items.slice(0, shown).map(row)}
      {items.length > shown && (
        <Button
          kind="quiet"
          label={`Show more (${count(items.length - shown, 'file')})`}
          onClick={() => setShown(shown + filesAtOnce)}
        />
      )}
    </>
  );
}

interface FileListProps {
  files: ChangedFile[];
  onOpen: (file: ChangedFile) => void;
  actions?: (file: ChangedFile) => JSX.Element;
}

export function FileList({ files, onOpen, actions }: FileListProps): JSX.Element {
  const row = (file: ChangedFile): JSX.Element => (
    <div class={`line file ${file.kind}`} key={file.path}>
      <button type="button" class="summary" aria-label={`${file.path}, ${file.kind}`} onClick={() => onOpen(file)}>
        <Icon name={icons[file.kind]} />
        <PathLabel path={file.path} />
        {file.note && <span class="muted ellipsis">{file.note}</span>}
        <Size {...file} />
      </button>
      {actions?.(file)}
    </div>
  );
  return <Paged items={files} row={row} />;
}
