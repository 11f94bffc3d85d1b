// Turns a model's Markdown into DOM that can neither run nor load anything.
// Raw HTML stays text, an image becomes a link, and a link leads only to the
// web or to a file. The sanitiser and the page's policy each back that up.

import DOMPurify from 'dompurify';
import markdownIt, { type Env, type RendererRule } from 'markdown-it';
import { highlight } from './highlight';

const md = markdownIt({ linkify: true, breaks: true });
md.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
md.validateLink = (url) => isWeb(url) || !/^(?:[a-z][\w+-]*:(?!\d)|[\\/]{2}|#)/i.test(md.normalizeLinkText(url));
const { escapeHtml } = md.utils;

const location = String.raw`(?::\d+(?:[:-]\d+)?|#L\d+(?:-L?\d+)?)?`;
// In prose a path needs a folder and an extension. As code, a familiar extension will do.
const pathInProse = new RegExp(String.raw`(?<![\w/.@:-])(/?(?:[\w.@-]+/)+[\w.-]*\w\.[a-z]\w{0,7}\b${location})`);
const extensions =
  'c|cc|cpp|cs|css|go|h|html|java|js|json|jsx|kt|lua|md|mjs|mod|php|py|rb|rs|sh|sql|swift|toml|ts|tsx|txt|vue|xml|ya?ml';
const pathAsCode = new RegExp(String.raw`^(?:/?(?:[\w.@-]+/)+[\w.-]*\.\w+|[\w.-]+\.(?:${extensions}))${location}$`);

function isWeb(url: string): boolean {
  return /^https?:\/\//i.test(url);
}

function anchor(target: string): string {
  return isWeb(target)
    ? `<a href="${escapeHtml(target)}" title="${escapeHtml(target)}">`
    : `<a role="link" tabindex="0" data-path="${escapeHtml(md.normalizeLinkText(target))}">`;
}

function checkbox(done: boolean): string {
  return `<i class="task codicon codicon-${done ? 'pass-filled' : 'circle-large'}" role="img" aria-label="${done ? 'Done' : 'To do'}"></i>`;
}

const codeBlock: RendererRule = (tokens, i) => {
  const { content = '', info = '' } = tokens[i] ?? {};
  const language = /^[\w+#-]*/.exec(info.trim())?.[0] ?? '';
  const copy =
    '<button type="button" class="button icon quiet" aria-label="Copy code" title="Copy code"><i class="codicon codicon-copy"></i></button>';
  return `<div class="code">${copy}<pre tabindex="0"><code>${highlight(content, language) || escapeHtml(content)}</code></pre></div>`;
};

// The page's policy allows no inline style, so alignment becomes a class.
const cell: RendererRule = (tokens, i) =>
  `<${tokens[i]?.tag} class="${String(tokens[i]?.attrGet('style') ?? '').replace('text-align:', '')}">`;

Object.assign(md.renderer.rules, {
  fence: codeBlock,
  code_block: codeBlock,
  th_open: cell,
  td_open: cell,
  link_open: (tokens, i) => anchor(String(tokens[i]?.attrGet('href'))),
  image: (tokens, i) => {
    const { content = '' } = tokens[i] ?? {};
    return `${anchor(String(tokens[i]?.attrGet('src')))}${escapeHtml(content || 'image')}</a>`;
  },
  code_inline: (tokens, i) => {
    const { content = '', level = 0 } = tokens[i] ?? {};
    const code = `<code>${escapeHtml(content)}</code>`;
    return !inLink(tokens, i, level) && pathAsCode.test(content) ? `${anchor(content)}${code}</a>` : code;
  },
  text: (tokens, i) => {
    const { content = '', level = 0 } = tokens[i] ?? {};
    const [box = '', mark] = (i === 0 && /^\[([ xX])\](?= )/.exec(content)) || [];
    const rest = content.slice(box.length);
    const pieces = inLink(tokens, i, level) ? [rest] : rest.split(pathInProse);
    return (
      (mark ? checkbox(mark !== ' ') : '') +
      pieces.map((piece, n) => (n % 2 ? `${anchor(piece)}${escapeHtml(piece)}</a>` : escapeHtml(piece))).join('')
    );
  },
} satisfies Record<string, RendererRule>);

function inLink(tokens: Parameters<RendererRule>[0], i: number, level: number): boolean {
  for (let open = level; open > 0 && i-- > 0;) {
    const token = tokens[i];
    if (token?.nesting !== 1 || token.level >= open) continue;
    if (token.type === 'link_open') return true;
    open = token.level;
  }
  return false;
}

DOMPurify.setConfig({
  ALLOWED_TAGS:
    'a blockquote br button code div em h1 h2 h3 h4 h5 h6 hr i li ol p pre s span strong table tbody td th thead tr ul'.split(
      ' ',
    ),
  ALLOWED_ATTR: ['aria-label', 'class', 'data-path', 'href', 'role', 'start', 'tabindex', 'title', 'type'],
  ADD_URI_SAFE_ATTR: ['aria-label', 'data-path', 'start', 'tabindex', 'type'],
  ALLOWED_URI_REGEXP: /^https?:\/\//i,
  ALLOW_DATA_ATTR: false,
  RETURN_DOM_FRAGMENT: true,
});

export function toDOM(markdown: string, env: Env): ChildNode[] {
  return [...(DOMPurify.sanitize(md.render(markdown, env), { RETURN_DOM_FRAGMENT: true })?.childNodes ?? [])];
}

/** Gathers the definitions of links, which may come pieces after their use. */
export function definitionsIn(text: string): Env {
  const env: Env = {};
  md.parse(text.match(/^\[[^\]\n]{1,100}\]: .*/gm)?.join('\n\n') ?? '', env);
  return env;
}

/** Reads `main.go:12` or `main.go#L12`. */
export function parseLocation(target: string): { path: string; line?: number } {
  const [, path = target, line] = /^(.*?)(?::|#L)(\d+)[\d:L-]*$/.exec(target) ?? [];
  return { path, line: Number(line) || undefined };
}
