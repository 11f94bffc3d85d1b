import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type * as rpc from '../protocol';
import { count, sentence } from '../wording';
import { baseName, revealed } from './format';
import { attempt, call, problem, shared, tell } from './host';
import { preview, rewound, type Rewound } from './rewinding';
import { compacting, refreshStatus, status } from './state';
import { Button, Notice } from './widgets';

export function Notices(): JSX.Element {
  const { configProblem, untrusted } = status.value ?? {};
  useEffect(() => {
    rewound.value = undefined;
  }, [shared.threadId.value]);
  return (
    <>
      {configProblem && (
        <Notice kind="error">
          <p class="plain">{sentence(configProblem)}</p>
        </Notice>
      )}
      {untrusted && <Trust key={untrusted.hash} untrusted={untrusted} />}
      {compacting.value && <Notice kind="loading">Compacting the context…</Notice>}
      {rewound.value && <Undo rewind={rewound.value} />}
      {problem.value && problem.value !== sentence(configProblem ?? '') && (
        <Notice kind="error" onClose={() => (problem.value = '')}>
          <p class="plain">{problem.value}</p>
        </Notice>
      )}
    </>
  );
}

function Trust({ untrusted: { hash, files, settings } }: { untrusted: rpc.Untrusted }): JSX.Element | null {
  const [dismissed, setDismissed] = useState(false);
  if (dismissed) return null;
  return (
    <Notice kind="warning" onClose={() => setDismissed(true)}>
      <p>These project settings are ignored until you trust them:</p>
      <pre class="command scrolls" tabIndex={0}>
        {revealed(settings.join('\n'))}
      </pre>
      <div class="buttons">
        <Button label="Trust" onClick={() => attempt(call('workspace/trust', { hash }).finally(refreshStatus))} />
        {files.map((path) => (
          <Button
            kind="quiet"
            icon="go-to-file"
            label={baseName(path)}
            title={path}
            onClick={() => tell('openFile', { path })}
          />
        ))}
      </div>
    </Notice>
  );
}

function Undo({ rewind: { rewindId, files, conversation } }: { rewind: Rewound }): JSX.Element {
  const applied = files.filter((file) => file.applied).length;
  const left = files.filter((file) => !file.applied && file.status !== 'noop').length;
  const what = [applied > 0 && count(applied, 'file'), conversation && 'the conversation']
    .filter(Boolean)
    .join(' and ');
  return (
    <Notice kind="history" onClose={() => (rewound.value = undefined)}>
      <div class="line spread">
        <span>
          Rewound {what || 'nothing'}.{left > 0 && ` Left ${count(left, 'file')} alone.`}
        </span>
        <Button
          kind="quiet"
          label="Undo"
          onClick={() => (preview.value = { title: 'Undo the rewind', verb: 'Undo', params: { rewindId } })}
        />
      </div>
    </Notice>
  );
}
