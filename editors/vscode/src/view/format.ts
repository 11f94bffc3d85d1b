import type * as rpc from '../protocol';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export function tokens(n: number): string {
  return compact.format(n).replace('K', 'k');
}

export function dollars(cost: number): string {
  return cost < 0.005 ? '<$0.01' : `$${cost.toFixed(2)}`;
}

/** A price per million tokens. */
export function price(amount = 0): string {
  return Number.isInteger(amount) ? `$${amount}` : dollars(amount);
}

export function describeUsage({
  inputTokens,
  outputTokens,
  cacheReadTokens = 0,
  cacheWriteTokens = 0,
  cost,
}: rpc.Usage): string {
  const input = inputTokens + cacheReadTokens + cacheWriteTokens;
  if (input + outputTokens === 0) return '';
  return [`${tokens(input)} in`, `${tokens(outputTokens)} out`, cost && dollars(cost)].filter(Boolean).join(' · ');
}

/** Spells out the characters that could hide or reorder part of what the user approves. */
export function revealed(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (char) => `\\u{${(char.codePointAt(0) ?? 0).toString(16)}}`);
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf(baseName(path)) - 1, 0));
}
