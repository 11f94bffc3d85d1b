// Where the keyboard goes. The view moves it only while it has it: an answer
// that comes late must not pull it out of an editor or a picker.

import { tell } from './host';

const composer = '.composer > textarea';

/** What was to be focused while the view did not have the keyboard. */
let wanted: string | undefined;

function focus(selector: string): void {
  wanted = document.hasFocus() ? undefined : selector;
  if (!wanted) document.querySelector<HTMLElement>(selector)?.focus();
}

export function focusComposer(): void {
  focus(composer);
}

/** Puts the keyboard on the first card, a Tab away from its buttons. */
export function focusApproval(): void {
  focus('.card');
}

export function followFocus(): void {
  tell('focused', document.hasFocus());
  addEventListener('blur', () => tell('focused', false));
  addEventListener('focus', () => {
    tell('focused', true);
    if (wanted ?? document.activeElement === document.body) focus(wanted ?? composer);
  });
}
