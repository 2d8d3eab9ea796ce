/** Where an error about a whole text points: the first line that is no comment and no mark of YAML's, or else line 1. */
export function firstLineOf(text: string): number {
  const start = text.search(/^(?!---[ \t]*(#.*)?$|%)[ \t]*[^\s#]/m);
  return text.slice(0, Math.max(0, start)).split(/\r\n?|\n/).length;
}
