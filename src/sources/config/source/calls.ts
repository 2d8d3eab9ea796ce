// What code calls on its consumer.

import { isMark, type Token } from './tokens.ts';

const MAKES_CONSUMER = /Consumer(Builder|Factory|Group)?$|\.New(Reader|Client)$/;
/** `using (var c = new ConsumerBuilder` and `c, err := kafka.NewConsumer` have their variable this near. */
const MOST_BEFORE = 4;

export const makesConsumer = ({ text }: Token, at: number, tokens: Token[]): boolean =>
  MAKES_CONSUMER.test(text) && isMark(tokens[at + 1], '(', '<');

const lastWordOf = ({ text }: Token): string => text.slice(text.lastIndexOf('.') + 1);

/** The first of these methods that is called on a consumer. An application's own stores have methods of the same names. */
export function callOnConsumer(tokens: Token[], methods: readonly string[]): string | undefined {
  const namesBefore = ({ line }: Token, at: number): string[] =>
    tokens
      .slice(Math.max(0, at - MOST_BEFORE), at)
      .flatMap((each) => (each.kind === 'word' && each.line === line ? lastWordOf(each) : []));
  const holders = new Set(
    tokens.flatMap((token, at) => (makesConsumer(token, at, tokens) ? namesBefore(token, at) : [])),
  );
  const call = tokens.find((token, at) => {
    if (token.kind !== 'word' || !methods.includes(lastWordOf(token)) || !isMark(tokens[at + 1], '(')) return false;
    // C#'s `consumer?.Method` and `consumer!.Method` are four tokens.
    const path =
      isMark(tokens[at - 2], '?', '!') && isMark(tokens[at - 1], '.') ? tokens.slice(at - 3, at + 1) : [token];
    const receiver = path.flatMap(({ text }) => text.match(/\w+/g) ?? []).at(-2) ?? '';
    return /consumer$/i.test(receiver) || holders.has(receiver);
  });
  return call && lastWordOf(call);
}
