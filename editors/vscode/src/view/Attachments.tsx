import type { JSX } from 'preact';
import type * as rpc from '../protocol';
import { baseName } from './format';
import { call, tell } from './host';
import { useLoaded } from './load';
import { Icon, IconButton } from './widgets';

export function labelOf({ type, path, startLine, endLine }: rpc.Part): string {
  const name = path ? baseName(path) : 'Image';
  if (type !== 'selection') return name;
  return startLine === endLine ? `${name}:${startLine}` : `${name}:${startLine}-${endLine}`;
}

export function Picture({ part }: { part: rpc.Part }): JSX.Element {
  const { hash, mimeType = 'image/png' } = part;
  const stored = useLoaded(() => (hash && !part.data ? call('content/read', { hash }) : undefined), [hash]);
  const data = part.data ?? stored?.data;
  return data ? (
    <img class="picture" alt="Attached image" src={`data:${mimeType};base64,${data}`} />
  ) : (
    <Icon name="file-media" />
  );
}

export function Chip({ part, onRemove }: { part: rpc.Part; onRemove?: () => void }): JSX.Element {
  const { type, path, startLine } = part;
  return (
    <span class="chip">
      <button
        type="button"
        title={path}
        disabled={!path}
        onClick={() => path && tell('openFile', { path, line: startLine })}
      >
        {type === 'image' ? <Picture part={part} /> : <Icon name={type === 'selection' ? 'selection' : 'file'} />}
        <span class="ellipsis">{labelOf(part)}</span>
      </button>
      {onRemove && <IconButton icon="close" label={`Remove ${labelOf(part)}`} onClick={onRemove} />}
    </span>
  );
}
