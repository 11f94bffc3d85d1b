import { signal } from '@preact/signals';
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { codeOf, messageOf } from '../bridge';
import type * as rpc from '../protocol';
import { sentence } from '../wording';
import { focusComposer } from './Composer';
import { Diff, Paged } from './Diff';
import { call, tell } from './host';
import { Notice } from './Notices';
import { attachments, compose, draft, send } from './state';
import { Button, Disclosure, Icon, IconButton, PathLabel, Quoted } from './widgets';

interface Preview {
  title: string;
  params: rpc.PlanParams;
  /** The user may choose between files and conversation. */
  scoped?: boolean;
  /** What to send once it is applied. */
  input?: rpc.Part[];
}

export type Rewound = rpc.ApplyResult & { conversation: boolean };

/** The rewind that the dialog shows, and the last one that was applied. */
export const preview = signal<Preview | undefined>(undefined);
export const rewound = signal<Rewound | undefined>(undefined);

/** Replaces a past message. It needs a preview only if more than the conversation is at stake. */
export async function resend(params: rpc.PlanParams, input: rpc.Part[]): Promise<void> {
  const plan = await call('rewind/plan', params);
  const request = { title: 'Rewind and send', params, scoped: true, input };
  if (plan.files.length > 0 || plan.untracked.length > 0) preview.value = request;
  else await apply(request, plan, []);
}

/** The prompt that the last rewind put in the draft. */
let returned: string | undefined;

async function apply({ input, params }: Preview, plan: rpc.Plan, force: string[]): Promise<void> {
  const result = await call('rewind/apply', { planId: plan.planId, force });
  rewound.value = input || params.rewindId ? undefined : { ...result, conversation: plan.conversation };
  if (plan.conversation && draft.value === returned) {
    draft.value = '';
    attachments.value = [];
  }
  if (input) return send(input);
  if (!plan.conversation) return;
  returned = plan.prompt;
  compose(plan.prompt, plan.attachments ?? []);
}

export function RewindDialog(): JSX.Element | null {
  return preview.value ? <Dialog key={JSON.stringify(preview.value.params)} request={preview.value} /> : null;
}

const scopes: Record<rpc.RewindScope, string> = { both: 'Both', files: 'Files', conversation: 'Conversation' };

function Dialog({ request }: { request: Preview }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const [params, setParams] = useState(request.params);
  const [plan, setPlan] = useState<rpc.Plan>();
  const [forced, setForced] = useState<string[]>([]);
  const [failure, setFailure] = useState('');
  const [busy, setBusy] = useState(true);

  useLayoutEffect(() => dialog.current?.showModal(), []);
  useEffect(() => {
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
  const acts =
    plan &&
    (plan.conversation || forced.length > 0 || plan.files.some(({ status }) => status === 'ok' || status === 'merged'));
  return (
    <dialog ref={dialog} aria-label={request.title} onClose={() => (preview.value = undefined)}>
      <h2>{request.title}</h2>
      {plan?.prompt && (
        <p class="muted ellipsis" title={plan.prompt}>
          To just before “{plan.prompt}”
        </p>
      )}
      {request.scoped && (
        <div class="segments" role="radiogroup" aria-label="What to rewind">
          {(Object.keys(scopes) as rpc.RewindScope[])
            .filter((scope) => !request.input || scope !== 'files')
            .map((scope) => (
              <label>
                <input
                  type="radio"
                  name="scope"
                  checked={scope === (params.scope ?? 'both')}
                  onChange={() => setParams({ ...params, scope })}
                />
                {scopes[scope]}
              </label>
            ))}
        </div>
      )}
      <div class="plan" aria-busy={busy}>
        {plan && (
          <Paged
            items={plan.files}
            row={(file) => <File key={file.path} file={file} forced={forced.includes(file.path)} force={force} />}
          />
        )}
        {plan?.files.length === 0 && <p class="muted">No files change.</p>}
        {plan && plan.untracked.length > 0 && (
          <Notice kind="warning">
            <p>A rewind does not take these back:</p>
            <ul>
              {plan.untracked.map((line) => (
                <li>
                  <Quoted text={sentence(line)} />
                </li>
              ))}
            </ul>
          </Notice>
        )}
      </div>
      {failure && <Notice kind="error">{sentence(failure)}</Notice>}
      <div class="buttons">
        <Button
          kind="primary"
          label={request.title.startsWith('Rewind') ? request.title : (request.title.split(' ')[0] ?? '')}
          disabled={busy || !acts}
          onClick={() => void confirm()}
        />
        <Button label="Cancel" onClick={() => dialog.current?.close()} />
      </div>
    </dialog>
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

function File({
  file,
  forced,
  force,
}: {
  file: rpc.PlanFile;
  forced: boolean;
  force: (path: string, on: boolean) => void;
}): JSX.Element {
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
          <input type="checkbox" checked={forced} onChange={(event) => force(path, event.currentTarget.checked)} />
          {action === 'delete' ? 'Delete anyway' : 'Revert anyway'}
        </label>
      )}
    </div>
  );
}
