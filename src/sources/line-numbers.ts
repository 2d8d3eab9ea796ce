export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;

/** Where an error about a whole text points: the first line that is no comment and no mark of YAML's, or else line 1. */
export const firstLineOf = (text: string): number =>
  lineAt(text, Math.max(0, text.search(/^(?!---[ \t]*(#.*)?$|%)[ \t]*[^\s#]/m)));
