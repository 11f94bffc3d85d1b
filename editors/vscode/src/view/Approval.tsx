// What the agent asks of the user. A card never takes the focus, so that no
// key meant for something else can decide it.

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type * as rpc from '../protocol';
import { sentence } from '../wording';
import { Diff } from './Diff';
import { Field } from './Field';
import { focusComposer } from './focus';
import { revealed } from './format';
import { attempt, call, shared, tell } from './host';
import { Markdown } from './Markdown';
import { Menu, type Item } from './Menu';
import { Button, Icon, IconButton, Quoted } from './widgets';

type Decide = (params: Omit<rpc.ResolveParams, 'approvalId'>) => void;

interface Props {
  approval: rpc.Approval;
  decide: Decide;
}

const icons = { tool: 'shield', question: 'question', plan: 'checklist' };

export function Approvals({ threadId }: { threadId: rpc.ThreadID }): JSX.Element {
  return (
    <>
      {shared.approvals.value
        .filter((approval) => approval.threadId === threadId)
        .map((approval) => (
          <Card key={approval.id} approval={approval} />
        ))}
    </>
  );
}

function Card({ approval }: { approval: rpc.Approval }): JSX.Element {
  const { id, revision, kind, risk, edit, agentTitle } = approval;
  const [sent, setSent] = useState(false);
  const decide: Decide = (params) => {
    setSent(true);
    focusComposer();
    const answer = call('approval/resolve', { approvalId: id, revision, ...params });
    attempt(answer);
    answer.catch(() => setSent(false));
  };
  // A command's title is the command, which the card shows in full.
  const action = approval.tool === 'shell' ? 'Run a command' : revealed(approval.title);
  const title = { tool: action, question: 'Question', plan: 'Plan' }[kind];
  const Body = { tool: Permission, question: Question, plan: Plan }[kind];
  return (
    <fieldset
      class={`card ${approval.destructive ? 'destructive' : ''}`}
      aria-label={`Approval: ${title}`}
      tabIndex={-1}
      disabled={sent}
    >
      <div class="line">
        <Icon name={icons[kind]} />
        <h2 class="ellipsis" title={title}>
          {title}
        </h2>
        {kind === 'tool' && risk === 'high' && (
          <span class="tag held" title="This may reach what no rewind does">
            high risk
          </span>
        )}
        {edit && (
          <IconButton
            icon="diff-single"
            label="Open in the diff editor"
            onClick={() => tell('openApproval', { approvalId: id })}
          />
        )}
      </div>
      {agentTitle && <p class="muted small">From the sub-agent “{agentTitle}”</p>}
      <Body approval={approval} decide={decide} />
    </fieldset>
  );
}

function Permission({ approval: { diff, detail, why, rules = [] }, decide }: Props): JSX.Element {
  return (
    <>
      {diff ? <Diff diff={diff} /> : detail && <pre class="command">{revealed(detail)}</pre>}
      {why && (
        <p class="muted small">
          <Quoted text={revealed(sentence(why))} />
        </p>
      )}
      <Choices refusal="Reject" decide={decide}>
        <Button kind="primary" label="Approve" onClick={() => decide({ decision: 'approve' })} />
        {rules.length > 0 && (
          <Menu
            kind="secondary"
            label="Always"
            name="Always approve"
            items={() => Promise.resolve(offers(rules, decide))}
          />
        )}
      </Choices>
    </>
  );
}

/** One item for each way to match and each scope. */
function offers(rules: rpc.Rule[], decide: Decide): Item[] {
  const scopes = [
    ['thread', 'In this thread'],
    ['workspace', 'In this folder'],
  ] as const;
  return scopes.flatMap(([remember, group]) =>
    [...new Set(rules.map(({ match }) => match))].map((match) => ({
      group,
      label: rules
        .filter((rule) => rule.match === match)
        .map(({ tool, pattern }) => (pattern ? revealed(pattern) : `Every ${tool} call`))
        .join(', '),
      note: match === 'prefix' ? 'and whatever starts with it' : '',
      pick: () => decide({ decision: 'approve', remember, match }),
    })),
  );
}

function Question({ approval: { detail, title, choices = [] }, decide }: Props): JSX.Element {
  const [typing, setTyping] = useState(false);
  const answer = (text: string): void => decide({ decision: 'approve', answer: text });
  return (
    <>
      <Markdown text={detail ?? title} />
      <div class="choices">
        {choices.map((choice) => (
          <Button label={choice} onClick={() => answer(choice)} />
        ))}
      </div>
      {typing ? (
        <Field label="Your answer" submit="Answer" onSubmit={answer} onCancel={() => setTyping(false)} />
      ) : (
        <div class="buttons">
          <Button
            kind={choices.length ? 'quiet' : 'primary'}
            icon="edit"
            label="Write an answer"
            onClick={() => setTyping(true)}
          />
          <Button kind="quiet" label="Skip" onClick={() => decide({ decision: 'reject' })} />
        </div>
      )}
    </>
  );
}

function Plan({ approval: { detail = '' }, decide }: Props): JSX.Element {
  return (
    <>
      <Markdown text={detail} />
      <Choices refusal="Keep planning" decide={decide}>
        <Button
          kind="primary"
          label="Start"
          title="Leave plan mode, and ask before each change"
          onClick={() => decide({ decision: 'approve', mode: 'ask' })}
        />
        <Button
          label="Start in Auto"
          title="Leave plan mode, and ask only for what a rewind cannot undo"
          onClick={() => decide({ decision: 'approve', mode: 'auto' })}
        />
      </Choices>
    </>
  );
}

/** The ways to say yes, and a refusal that asks for a reason. */
function Choices({
  refusal,
  decide,
  children,
}: {
  refusal: string;
  decide: Decide;
  children: (JSX.Element | false)[];
}): JSX.Element {
  const [refusing, setRefusing] = useState(false);
  if (refusing) {
    const reject = (reason: string): void => decide({ decision: 'reject', reason });
    return (
      <Field
        label="Tell the agent why (optional)"
        submit={refusal}
        optional
        onSubmit={reject}
        onCancel={() => setRefusing(false)}
      />
    );
  }
  return (
    <div class="buttons">
      {children}
      <Button label={`${refusal}…`} onClick={() => setRefusing(true)} />
    </div>
  );
}
