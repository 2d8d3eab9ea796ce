// Stands in for `node:util` in the playground. Node's `parseEnv` follows this parser.
export { parse as parseEnv } from 'dotenv';
