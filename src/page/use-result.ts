import { useEffect, useState } from 'preact/hooks';
import type { Answer, Results, Task } from './compute.ts';

const ownScript = globalThis.document?.currentScript?.textContent ?? '';
let workerUrl: string | undefined;
let idleWorker: Worker | undefined;

export interface Progress<Result> {
  /** The last good result stays on show while the next is computed. */
  result?: Result;
  error?: string;
  busy: boolean;
}

/** Computes a task in a worker. A newer task ends the one before it. */
export function useResult<T extends Task>(task: T): Progress<Results[T['kind']]> {
  const [state, setState] = useState<{ of?: T; result?: Results[T['kind']]; error?: string }>({});
  useEffect(() => {
    workerUrl ??= URL.createObjectURL(new Blob([ownScript], { type: 'text/javascript' }));
    let worker: Worker | undefined = idleWorker ?? new Worker(workerUrl);
    idleWorker = undefined;
    worker.onmessage = ({ data }: MessageEvent<Answer<Results[T['kind']]>>) => {
      [idleWorker, worker] = [worker, undefined];
      setState(({ result }) => ({ of: task, result, ...data }));
    };
    worker.postMessage(task);
    return () => worker?.terminate();
  }, [task]);
  return { result: state.result, error: state.error, busy: state.of !== task };
}
