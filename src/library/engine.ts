// What index.ts loads on its first call. It is built with the command, and shares the command's chunks.

export { runCheck } from './check.ts';
export { runDoctor } from './doctor.ts';
