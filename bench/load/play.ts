// Plays the trials in its second argument side by side, and prints their outcomes.
import { setTimeout as sleep } from 'node:timers/promises';
import { playTrial, type Trial } from './trial.ts';

const [bootstrap, json] = process.argv.slice(2);
const trials: Trial[] = JSON.parse(json);
const staggered = trials.map((trial, at) => sleep(700 * at).then(() => playTrial(bootstrap, trial)));
console.log(JSON.stringify(await Promise.all(staggered)));
