import { useLayoutEffect, useState } from 'preact/hooks';
import { attempt } from './host';

/** Loads a value, again whenever a key changes. The last value stays until the next has come. */
export function useLoaded<T>(load: () => Promise<T> | undefined, keys: unknown[]): T | undefined {
  const [value, setValue] = useState<T>();
  useLayoutEffect(() => {
    let wanted = true;
    attempt(Promise.resolve(load()).then((loaded) => wanted && setValue(loaded)));
    return () => {
      wanted = false;
    };
  }, keys);
  return value;
}
