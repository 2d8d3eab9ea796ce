export type Trait =
  /** It tells why records are late or handled again. One incident can go through several such codes. */
  | 'delays'
  /** It rests on the course of the lag, which only the next commit can confirm. */
  | 'trend'
  /** Records are lost, or soon will be. One incident can go through several such codes. */
  | 'loses'
  /** A handler exceeds a timeout, or may. */
  | 'slow-work'
  /** The settings leave little room for slow work. */
  | 'foresees-slow-work'
  /** This is how slow work looks for a client that cannot heartbeat through it. */
  | 'lost-session'
  /** From outside, any trouble with members looks like this. */
  | 'symptom'
  /** A loop of slow work brings it about. */
  | 'side-effect'
  /** Members failed at one moment, which adds nothing to a loop that they are all in. */
  | 'coincidence'
  /** As an error, it means that the group rebalances again and again, or without end. */
  | 'loop'
  | 'no-progress'
  | 'stops-progress'
  /** An ordinary change of members. */
  | 'harmless'
  /** As a remark, it is something that a member got past, which accounts for no rebalance. */
  | 'passes'
  /** It is no account of why members leave. */
  | 'unrelated'
  /** A snapshot of a group can only hint at it, so a timeline's verdict replaces that hint. */
  | 'needs-timeline'
  /** Part of the group is not read or not seen, however the rest moves. */
  | 'unread'
  /** A remark on the assignment, unless members fall behind by it. */
  | 'balance'
  /** It says which settings were not read, and so matters even as a remark. */
  | 'unread-setting'
  /** It rests on the broker's defaults, which a member that got in has disproved. */
  | 'assumes-broker';

/** Every finding's code, with what holds for it whatever the evidence. */
const CODES = {
  'abandoned-group': [],
  'ack-without-manual-mode': [],
  'acknowledgement-timeout': [],
  alternative: [],
  assumed: ['unread-setting'],
  'batch-near-limit': ['foresees-slow-work'],
  'batch-without-heartbeat': [],
  'best-case': [],
  'broker-refuses': ['passes'],
  'broker-unreachable': ['stops-progress'],
  'bunched-topic': [],
  'clock-jump': [],
  'committed-before-handled': [],
  'common-cause': ['lost-session', 'coincidence'],
  'conflicting-claims': [],
  'consumer-stopped': ['stops-progress'],
  'coordinator-trouble': [],
  'crash-loop': ['lost-session', 'symptom', 'loop', 'delays'],
  'eager-rebalances': [],
  'falling-behind': ['delays', 'trend'],
  'fetch-outlasts-session': ['slow-work', 'loop'],
  'few-heartbeats': [],
  'forbidden-by-new-protocol': [],
  'harmless-rebalance': ['harmless'],
  'heartbeat-not-below-session': [],
  'held-up-rebalance': ['symptom', 'side-effect', 'loop', 'delays'],
  'hot-partition': ['balance', 'delays', 'trend'],
  'idle-members': [],
  'invalid-value': [],
  'join-outlasts-read-timeout': [],
  'known-bug': ['unrelated'],
  'lag-on-one-member': ['needs-timeline', 'delays', 'trend'],
  'lag-on-one-partition': ['needs-timeline'],
  'lag-too-old': ['delays'],
  'lag-unknown': ['unread'],
  'large-lag': ['needs-timeline'],
  'leaderless-partitions': ['unread'],
  'lines-not-understood': ['unrelated'],
  'logs-cut-short': [],
  'manual-ack-with-auto-commit': [],
  'members-per-process': [],
  'misplaced-key': [],
  'missed-heartbeats': ['lost-session', 'delays'],
  'missed-heartbeats-loop': ['lost-session', 'stops-progress', 'loop', 'delays'],
  'missing-evidence': [],
  'misspelt-key': [],
  'needs-new-protocol': [],
  'never-rejoined': ['stops-progress', 'delays'],
  'new-partitions-seen-late': [],
  'new-partitions-unseen': [],
  'no-answer': [],
  'no-effect': [],
  'no-members': ['no-progress', 'needs-timeline', 'delays'],
  'no-settings': [],
  'no-traffic': [],
  'not-in-client': [],
  'not-seen': ['unread'],
  'not-simulated': [],
  'nothing-relevant': [],
  'offset-past-end': [],
  'offset-rewound': [],
  'open-transaction': ['delays'],
  'override-refused': [],
  placeholder: ['unread-setting'],
  'poll-interval-below-session': [],
  'processing-refused': [],
  'rare-commits': [],
  'rebalance-storm': ['symptom', 'side-effect', 'loop'],
  rebalancing: ['harmless', 'needs-timeline'],
  'records-lost': ['loses'],
  'records-skipped': ['passes'],
  'restarts-rebalance': [],
  'retention-risk': ['loses'],
  'rolling-deploy': ['harmless'],
  'scaling-churn': ['symptom'],
  'session-outside-broker-range': ['assumes-broker'],
  'session-too-short': [],
  'settings-not-in-force': [],
  'shared-group-id': ['unrelated'],
  'shared-instance-id': [],
  'short-lived-consumers': ['symptom'],
  'side-by-side': [],
  'slow-batch': ['slow-work', 'stops-progress', 'delays'],
  'slow-batch-loop': ['slow-work', 'stops-progress', 'loop', 'delays'],
  'slow-crash-detection': [],
  stalled: ['no-progress', 'delays'],
  'static-session-too-short': [],
  'steady-lag': ['delays', 'trend'],
  'still-eager': [],
  'strategies-cannot-mix': [],
  'strategy-changed': [],
  'strategy-mismatch': [],
  'strategy-not-in-client': [],
  'stuck-key': ['delays', 'passes'],
  'thrown-out': ['slow-work', 'symptom', 'stops-progress', 'loop', 'delays'],
  'time-per-record': [],
  'too-few-partitions': [],
  'uneven-load': ['balance', 'delays', 'trend'],
  'unowned-partitions': ['unread', 'side-effect', 'delays'],
  'unplaced-key': [],
  'unread-lag': [],
  'unread-topics': [],
  'unstable-instance-id': [],
  'window-too-short': ['no-progress'],
} satisfies Record<string, Trait[]>;

export type FindingCode = keyof typeof CODES;

export const isFindingCode = (text: string): boolean => Object.hasOwn(CODES, text);

export const hasTrait = ({ code }: { code: FindingCode }, ...traits: Trait[]): boolean =>
  CODES[code].some((trait) => traits.includes(trait));
