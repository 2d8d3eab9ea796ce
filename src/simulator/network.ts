import type { Process } from './process.ts';

/** One way through the network. */
export const LATENCY_MS = 5;

/** Carries a request to the coordinator, where `serve` answers it, and the answer back. */
export type Network = <Answer>(
  from: Process,
  serve: (reply: (answer: Answer) => void) => void,
  onAnswer: (answer: Answer | 'unreachable') => void,
) => void;

export const SOUND_NETWORK: Network = (from, serve, onAnswer) =>
  serve((answer) => from.after(LATENCY_MS, () => onAnswer(answer)));
