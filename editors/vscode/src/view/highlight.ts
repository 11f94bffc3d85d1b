import hljs from 'highlight.js/lib/common';

// Longer code is shown plain, so that one block cannot hold up a frame.
const maxLength = 12_000;

/** Returns the code as HTML, or '' where it stays plain. */
export function highlight(code: string, language: string): string {
  if (code.length > maxLength || !hljs.getLanguage(language)) return '';
  return hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
