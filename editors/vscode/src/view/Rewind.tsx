import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { codeOf, messageOf, reverts } from '../bridge';
import type * as rpc from '../protocol';
import { count, sentence } from '../wording';
import { Diff } from './Diff';
import { PathLabel } from './Files';
import { focusComposer } from './focus';
import { call, tell } from './host';
import { apply, preview, type Request } from './rewinding';
import { Button, Disclosure, Icon, IconButton, Notice, Paged, Quoted } from './widgets';

export function RewindDialog(): JSX.Element | null {
  return preview.value ? <Dialog key={JSON.stringify(preview.value.params)} request={preview.value} /> : null;
}

function Dialog({ request }: { request: Request }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const [params, setParams] = useState(request.params);
  const [plan, setPlan] = useState<rpc.Plan>();
  const [forced, setForced] = useState<string[]>([]);
  const [failure, setFailure] = useState('');
  const [busy, setBusy] = useState(true);

  useLayoutEffect(() => dialog.current?.showModal(), []);
  useLayoutEffect(() => {
    let wanted = true;
    setBusy(true);
    setForced([]);
    void call('rewind/plan', params)
      .catch((error: unknown) => void setFailure(messageOf(error)))
      .then((next) => {
        if (!wanted) return;
        setPlan(next);
        setBusy(false);
      });
    return () => {
      wanted = false;
    };
  }, [params]);

  const confirm = async (): Promise<void> => {
    setBusy(true);
    try {
      if (plan) await apply(request, plan, forced);
      dialog.current?.close();
      focusComposer();
    } catch (error) {
      const stale = codeOf(error) === 'stale_plan';
      setFailure(
        stale
          ? 'Something changed since the preview, so nothing was rewound. This is the new preview.'
          : messageOf(error),
      );
      if (stale) setParams({ ...params });
      else setBusy(false);
    }
  };
  const force = (path: string, on: boolean): void =>
    setForced(on ? [...forced, path] : forced.filter((other) => other !== path));
  const acts = plan && (plan.conversation || forced.length > 0 || plan.files.some(reverts));
  return (
    <dialog ref={dialog} aria-label={request.title} onClose={() => (preview.value = undefined)}>
      <h2>{request.title}</h2>
      {plan?.prompt && (
        <p class="muted ellipsis" title={plan.prompt}>
          To just before “{plan.prompt}”
        </p>
      )}
      {request.scoped && (
        <Scopes
          chosen={params.scope ?? 'both'}
          resending={!!request.input}
          choose={(scope) => setParams({ ...params, scope })}
        />
      )}
      <div class="plan" aria-busy={busy}>
        {plan ? <Contents plan={plan} forced={forced} force={force} /> : busy && <Icon name="loading" />}
      </div>
      {failure && <Notice kind="error">{sentence(failure)}</Notice>}
      <div class="buttons">
        <Button kind="primary" label={request.verb} disabled={busy || !acts} onClick={() => void confirm()} />
        <Button label="Cancel" onClick={() => dialog.current?.close()} />
      </div>
    </dialog>
  );
}

const scopes: Record<rpc.RewindScope, string> = { both: 'Both', files: 'Files', conversation: 'Conversation' };

interface ScopesProps {
  chosen: rpc.RewindScope;
  /** A message that is sent again must leave the conversation first. */
  resending: boolean;
  choose: (scope: rpc.RewindScope) => void;
}

function Scopes({ chosen, resending, choose }: ScopesProps): JSX.Element {
  return (
    <div class="segments" role="radiogroup" aria-label="What to rewind">
      {(Object.keys(scopes) as rpc.RewindScope[])
        .filter((scope) => !resending || scope !== 'files')
        .map((scope) => (
          <label>
            <input type="radio" name="scope" checked={scope === chosen} onChange={() => choose(scope)} />
            {scopes[scope]}
          </label>
        ))}
    </div>
  );
}

interface Forcing {
  forced: string[];
  force: (path: string, on: boolean) => void;
}

/** The files that need the user's attention come first, or a long list would hide them. */
function Contents({ plan: { files, untracked }, ...forcing }: { plan: rpc.Plan } & Forcing): JSX.Element {
  const left = files.filter((file) => !reverts(file) && file.status !== 'noop');
  const rest = files.filter((file) => reverts(file) || file.status === 'noop');
  const totals = [count(files.length, 'file'), left.length > 0 && `${left.length} left alone`];
  return (
    <>
      {files.length === 0 && <p class="muted">No files change.</p>}
      {files.length > 5 && <p class="muted small">{totals.filter(Boolean).join(', ')}</p>}
      <Paged
        items={[...left, ...rest]}
        noun="file"
        size={50}
        row={(file) => <File key={file.path} file={file} {...forcing} />}
      />
      {untracked.length > 0 && (
        <Notice kind="warning">
          <p>A rewind does not take these back:</p>
          <ul>
            {untracked.map((line) => (
              <li>
                <Quoted text={sentence(line)} />
              </li>
            ))}
          </ul>
        </Notice>
      )}
    </>
  );
}

const statuses: Record<rpc.FileStatus, string> = {
  noop: 'unchanged',
  ok: '',
  merged: 'keeps your edits',
  held: 'held back',
  conflict: 'conflict',
  unrestorable: 'cannot be restored',
};

function File({ file, forced, force }: { file: rpc.PlanFile } & Forcing): JSX.Element {
  const { path, action, status, reason, diff, current, target } = file;
  const summary = (
    <>
      <Icon name={action === 'delete' ? 'trash' : 'discard'} />
      <PathLabel path={path} />
      <span class={`tag ${status}`}>{statuses[status] || action}</span>
    </>
  );
  const open = (): void =>
    tell('openDiffs', { title: 'Rewind Preview', files: [{ path, before: current, after: target }] });
  return (
    <div class="plan-file" role="group" aria-label={path}>
      <Disclosure
        summary={summary}
        actions={diff && <IconButton icon="diff-single" label={`Open the diff of ${path}`} onClick={open} />}
      >
        {diff ? <Diff diff={diff} /> : <p class="muted small">There is no text to compare.</p>}
      </Disclosure>
      {reason && <p class="muted small">{sentence(reason)}</p>}
      {(status === 'held' || status === 'conflict') && (
        <label class="small">
          <input
            type="checkbox"
            checked={forced.includes(path)}
            onChange={(event) => force(path, event.currentTarget.checked)}
          />
          {action === 'delete' ? 'Delete anyway' : 'Revert anyway'}
        </label>
      )}
    </div>
  );
}
