/** What the page calls the fields that set these keys of a scenario, or the options of the same names. */
export const FIELD_NAMES: ReadonlyMap<string, string> = new Map([
  ['members', 'The size of the group'],
  ['processing', 'The time per record'],
  ['duration', 'The length of the run'],
]);

/** An error about a field's value, with the field's name in place of its key. */
export const withFieldName = (message: string): string =>
  message.replace(/^(\w+)(\.min|\.max)?(?= (must|is) )/, (whole, key) => FIELD_NAMES.get(key) ?? whole);
