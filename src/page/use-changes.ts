import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { attempt, useSettled } from './use-settled.ts';

export interface Changed<Changes, Value> {
  /** As the controls have them, keystroke by keystroke. */
  changes: Changes;
  change: (changes: Changes, isTyped?: boolean) => void;
  /** Those that `value` is from. */
  applied: Changes;
  /** Undefined while the changes do not work. */
  value: Value | undefined;
  lastGood: Value;
  error: string | undefined;
  isTyping: boolean;
}

/**
 * The controls hold changes to an input that itself never changes, and the library applies them all anew each time. So
 * a number that is half typed does no harm. `none` must be a new object for a new input.
 */
export function useChanges<Changes, Value>(
  none: Changes,
  apply: (changes: Changes) => Value,
  onApplied?: (value: Value) => void,
): Changed<Changes, Value> {
  const [held, setHeld] = useState({ none, changes: none, isTyped: false });
  const { changes, isTyped } = held.none === none ? held : { changes: none, isTyped: false };
  const [applied, isTyping] = useSettled(changes, isTyped);
  const { value, error } = useMemo(() => attempt(() => apply(applied)), [applied]);
  const lastGood = useRef(value as Value);
  lastGood.current = value ?? lastGood.current;
  useLayoutEffect(() => {
    if (value !== undefined && held.none === none && held.changes === applied) onApplied?.(value);
  }, [value]);
  const change = (next: Changes, typed = false): void => setHeld({ none, changes: next, isTyped: typed });
  return { changes, change, applied, value, lastGood: lastGood.current, error, isTyping };
}
