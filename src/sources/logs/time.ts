const CLOCK = String.raw`(?<clock>\d\d:\d\d:\d\d)(?:[.,](?<fraction>\d{1,9}))?(?: ?(?<zone>Z|[+-]\d\d:?\d\d)\b)?`;
const MONTHS = 'Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec'.split('|');
const MONTH = `(?<month>${MONTHS.join('|')})`;
/** Those in which the day and the month cannot be taken for each other. */
const DATES = [
  String.raw`(?<year>\d{4})[-/](?<month>\d\d)[-/](?<day>\d\d)[T ]`,
  String.raw`(?<day>\d\d?)[-/ ]${MONTH}[-/ ](?<year>\d{4})[ :]`,
  String.raw`${MONTH} (?<day>\d\d?),? (?<year>\d{4}),? (?:@ )?(?!.{8} [AP]M)`,
].map((date) => new RegExp(date + CLOCK));
const TIME_KEY = String.raw`\b(?:time|timestamp|timeMillis|ts|epochSecond)"?(?:=|: ?)`;
/** librdkafka's `%4|1700000000.123|`, and JSON loggers' milliseconds or seconds. */
const EPOCH = new RegExp(String.raw`(?:%\d\||${TIME_KEY})(\d{10})\.?(\d{3})?`);
const TIME_FIELD = new RegExp(`${TIME_KEY}.{0,40}`);

function dateIn(text: string): Record<string, string | undefined> | undefined {
  for (const date of DATES) {
    const match = text.match(date);
    if (match) return match.groups;
  }
  return undefined;
}

/** Its date names no zone. */
export function lacksZone(text: string): boolean {
  const date = dateIn(text);
  return date !== undefined && date.zone === undefined;
}

/** A time without a zone is taken as UTC. */
export function timeIn(text: string): number | undefined {
  const { year, month = '', day = '', clock, fraction = '', zone = 'Z' } = dateIn(text) ?? {};
  const date = [MONTHS.indexOf(month) + 1 || month, day].map((each) => String(each).padStart(2, '0')).join('-');
  const time = `${clock}.${fraction.padEnd(3, '0').slice(0, 3)}${zone.replace(/(\d\d)(\d\d)/, '$1:$2')}`;
  const dated = year && Date.parse(`${year}-${date}T${time}`);
  if (dated) return dated;
  const [, seconds, ms = '0'] = text.match(EPOCH) ?? [];
  return seconds ? Number(seconds) * 1000 + Number(ms) : undefined;
}

/** For an entry in which the application's text may have dates too: the logger's field, or else what stands before `message`. */
export const loggersTimeIn = (entry: string, message: string): number | undefined =>
  timeIn(entry.match(TIME_FIELD)?.[0] ?? '') ?? timeIn(entry.slice(0, entry.indexOf(message)));
