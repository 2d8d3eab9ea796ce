import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../text/error.ts';

const TYPING_PAUSE_MS = 450;

/** The value once typing has paused, and whether a newer one waits. One that was not typed counts at once. */
export function useSettled<Value>(value: Value, isTyped: boolean): [settled: Value, isTyping: boolean] {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), isTyped ? TYPING_PAUSE_MS : 0);
    return () => clearTimeout(timer);
  }, [value, isTyped]);
  return isTyped ? [settled, settled !== value] : [value, false];
}

export function attempt<Value>(work: () => Value): { value?: Value; error?: string } {
  try {
    return { value: work() };
  } catch (error) {
    return { error: messageOf(error) };
  }
}
