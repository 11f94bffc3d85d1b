// Phrases that the host and the view share.

export function count(n: number, noun: string): string {
  return `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;
}

/** Gives one of the server's lower-case messages a capital. */
export function sentence(message: string): string {
  return message.replace(/^[a-z]+(?=[ ,']|$)/, (word) => word.charAt(0).toUpperCase() + word.slice(1));
}

export function titleOf(thread: { title: string }): string {
  return thread.title || 'New thread';
}

/** Says briefly how long ago a time was. */
export function ago(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes}m`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h`;
  return `${Math.floor(minutes / (24 * 60))}d`;
}
