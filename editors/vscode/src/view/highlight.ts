import hljs from 'highlight.js/lib/common';

/** Returns the code as HTML, or '' where it stays plain. */
export function highlight(code: string, language: string): string {
  if (!hljs.getLanguage(language)) return '';
  return hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
