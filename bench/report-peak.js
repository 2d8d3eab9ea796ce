// Preloaded into a measured process: it ends its standard error with its peak memory.
import { peakBytes } from './peak-memory.js';

process.on('exit', () => console.error(`\n${peakBytes()}`));
