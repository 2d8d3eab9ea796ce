import type { State } from './state.ts';

const FOR_EVER = 'sleep 10000000';
const JSON_VALUE = '{}';

const writes =
  (value: string, ...seconds: number[]): State['play'] =>
  async (stage) => {
    for (const second of seconds) {
      await stage.at(second);
      stage.write(0, 1, value);
    }
  };

const RUNNING = { rates: [2, 2], statuses: ['ok'] } satisfies Partial<State>;
const STALLED = { rates: [2, 2], statuses: ['stalled'], code: 'stalled' } satisfies Partial<State>;

/** Frameworks and further clients. Only their brokers, their group and their topic are set. */
export const FRAMEWORKS: State[] = [
  { ...RUNNING, id: 'spring', members: { a: 'spring' }, play: writes('retry', 90, 420) },
  // The listener of the group above reads its retry topic in this group, 400 s after each failure.
  { ...RUNNING, id: 'spring-retry', members: {}, rates: [0, 0] },
  { ...STALLED, id: 'spring-bad-record', members: { a: 'spring' }, play: writes('fail', 200), onset: 200 },
  { ...RUNNING, id: 'streams', members: { a: 'streams' } },
  { ...STALLED, id: 'streams-hung', members: { a: 'streams' }, play: writes(FOR_EVER, 560), onset: 560 },
  { ...RUNNING, id: 'connect-sink', members: { a: 'connect' }, value: JSON_VALUE },
  {
    id: 'connect-failed',
    members: { a: 'connect' },
    rates: [2, 2],
    value: JSON_VALUE,
    play: writes('fail', 480),
    onset: 480,
    statuses: ['empty'],
    code: 'no-members',
  },
  { ...RUNNING, id: 'sarama', members: { a: 'sarama' } },
  { ...STALLED, id: 'sarama-hung', members: { a: 'sarama' }, play: writes(FOR_EVER, 200), onset: 200 },
  { ...RUNNING, id: 'aiokafka', members: { a: 'aiokafka' } },
  { ...STALLED, id: 'aiokafka-hung', members: { a: 'aiokafka' }, play: writes(FOR_EVER, 560), onset: 560 },
  {
    id: 'aiokafka-blocked',
    members: { a: 'aiokafka' },
    rates: [2, 2],
    play: writes('block 20000', 200, 300, 400, 500, 600, 700),
    onset: 200,
    statuses: ['rebalancing'],
    code: 'crash-loop',
    also: ['missed-heartbeats'],
  },
];
