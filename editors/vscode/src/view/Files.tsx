import type { JSX } from 'preact';
import type { ChangedFile } from '../bridge';
import { Size } from './Diff';
import { baseName, folderOf } from './format';
import { Icon, Paged } from './widgets';

const icons = { created: 'diff-added', modified: 'diff-modified', deleted: 'diff-removed' };

export function PathLabel({ path }: { path: string }): JSX.Element {
  return (
    <span class="path ellipsis" title={path}>
      {baseName(path)} <span class="muted">{folderOf(path)}</span>
    </span>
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
  return <Paged items={files} row={row} noun="file" size={50} />;
}
