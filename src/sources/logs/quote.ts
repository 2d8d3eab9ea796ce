import { COLOUR_CODE } from '../colour-code.ts';

const MOST_CHARACTERS = 160;
/** The time and the level, and then the thread, logger and client that loggers put before a message. */
const TO_LEVEL = /^[^{"'=]{0,240}?\b(?:WARN(?:ING)?|ERROR|FATAL|CRITICAL|warn|error|fail|crit)\b ?\]?/;
const AFTER_LEVEL = /(?:[\s:|-]|\d{1,10} ---|\[[^\]]{0,300}\]{1,3}:?(?= )|\w{1,99}\.[\w.]{1,300}(?=\s{1,60}[:[-]))*/;
const OF_LIBRDKAFKA = /^%\d\|[^ ]{1,300} \[thrd:[^\]]{1,200}\]: /;
const HEADER = new RegExp(`${OF_LIBRDKAFKA.source}|${TO_LEVEL.source}${AFTER_LEVEL.source}`);
const LOGFMT_MESSAGE = /^(?:time|ts|level)=[^{]{0,200}? msg="/;
/** The library itself wrote the message, so its numbers and reasons are no user's data. */
const OF_THE_LIBRARY = /\[(?:Consumer|Worker) clientId=|\[thrd:|\[GroupCoordinator/;
const PLAIN = {
  ofLibrary: /^(?:[\w.,:()-]+(?:'[st])?(?: +|$))*/,
  ofApplication: /^(?:[a-z-]+(?:'[st])?(?: |[.,:]?$|(?=[.,:] )))*/i,
};
const MAY_BE_PRIVATE =
  /\S*(?:pass|pwd|secret|token|jaas|credential|bearer|basic |key|value|payload|body|record[(:]|[\da-f]{8}-|(?=[a-z]{0,40}\d)[a-z\d]{16})/i;

/** How Connect, Streams and kafka-python name their own parts. */
const PART =
  /(?<=Task)\{id=[^}]{0,300}\}|(?<=stream-(?:thread|client)) \[[^\]]{0,300}\]|<BrokerConnection .{0,300}?\]> ?/g;

function messageIn(line: string): string {
  if (!line.startsWith('{')) return line.replace(LOGFMT_MESSAGE.test(line) ? LOGFMT_MESSAGE : HEADER, '');
  try {
    const { message, msg = message, log = msg } = JSON.parse(line);
    return typeof log === 'string' ? log.replace(HEADER, '').replace(/^\[\w+\] /, '') : '';
  } catch {
    return '';
  }
}

/** The first plain words of a line's message, since an application can log a secret or a record. It can be empty. */
export function quoteOf(line: string): string {
  const message = messageIn(line.replace(COLOUR_CODE, ''))
    .replace(/^kafka-rebalance: /, '')
    .replace(PART, '')
    .replace(/ \([\w.$:]+\)$/, '')
    .trim();
  const [words = ''] =
    message.slice(0, MOST_CHARACTERS).match(OF_THE_LIBRARY.test(line) ? PLAIN.ofLibrary : PLAIN.ofApplication) ?? [];
  const quote = words.slice(0, words.match(MAY_BE_PRIVATE)?.index).trimEnd();
  return quote && quote !== message ? `${quote}…` : quote;
}
