/** What terminals leave in saved text. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: that is what a colour code starts with
export const COLOUR_CODE = /\x1b\[[\d;]*m/g;
