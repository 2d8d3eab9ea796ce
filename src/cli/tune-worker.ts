import { parentPort } from 'node:worker_threads';
import { KafkaRebalanceError } from '../text/error.ts';
import { playTrial, type Trial } from '../tune/trial.ts';

parentPort?.on('message', (trial: Trial) => {
  try {
    parentPort?.postMessage({ played: playTrial(trial) });
  } catch (error) {
    if (!(error instanceof KafkaRebalanceError)) throw error;
    parentPort?.postMessage({ refusal: { code: error.code, message: error.message } });
  }
});
