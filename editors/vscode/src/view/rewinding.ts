// The rewind that is being previewed, and what applying it does to the draft.

import { signal } from '@preact/signals';
import type { Preview } from '../bridge';
import type * as rpc from '../protocol';
import { attachments, compose, draft, send } from './draft';
import { call } from './host';

export interface Request extends Preview {
  /** The user may choose between files and conversation. */
  scoped?: boolean;
  /** What to send once it is applied. */
  input?: rpc.Part[];
}

export type Rewound = rpc.ApplyResult & { conversation: boolean };

/** The rewind that the dialog shows, and the last one that was applied. */
export const preview = signal<Request | undefined>(undefined);
export const rewound = signal<Rewound | undefined>(undefined);

/** Replaces a past message. It needs a preview only if more than the conversation is at stake. */
export async function resend(params: rpc.PlanParams, input: rpc.Part[]): Promise<void> {
  const plan = await call('rewind/plan', params);
  const request = { title: 'Rewind and send', verb: 'Rewind and send', params, scoped: true, input };
  if (plan.files.length > 0 || plan.untracked.length > 0) preview.value = request;
  else await apply(request, plan, []);
}

/** The prompt that the last rewind put in the draft. */
let returned: string | undefined;

export async function apply({ input, params }: Request, plan: rpc.Plan, force: string[]): Promise<void> {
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
