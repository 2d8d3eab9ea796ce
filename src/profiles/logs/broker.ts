import type { LogPattern } from './pattern.ts';

export const BROKER_LOGS: LogPattern[] = [
  // The broker, classic protocol.
  {
    text: 'Preparing to rebalance group',
    kind: 'start',
    shape:
      /Preparing to rebalance group (?<group>.{1,255}?) (?:in state \w{1,30} )?with old generation (?<generation>\d{1,10})(?<reason>.{0,1500})/,
  },
  { text: 'Assignment received from leader', kind: 'end', shape: / for group (?<group>.{1,255}?) for generation \d/ },
  { text: 'is now empty', kind: 'end', shape: /Group (?<group>.{1,255}?) with generation \d{1,10} is now empty/ },
  {
    text: 'has left group',
    kind: 'reason',
    cause: 'member-left',
    shape:
      /[Mm]ember (?:MemberMetadata\(memberId=)?(?<member>[^\s,]{1,300}).{0,1500}? has left group (?:(?<group>\S{1,255}) )?through(?<reason>.{0,300})/,
  },
  // The broker, new protocol.
  {
    text: 'joins the consumer group',
    kind: 'start',
    cause: 'member-joined',
    shape: /[Mm]ember (?<member>\S{1,300})(?: with instance id \S{1,300})? joins the consumer group/,
  },
  {
    text: 'left the consumer group',
    kind: 'start',
    cause: 'member-left',
    shape: /[Mm]ember (?<member>\S{1,300})(?: with instance id \S{1,300})? left the consumer group/,
  },
  {
    text: 'fenced from the group because',
    kind: 'start',
    shape: /Member (?<member>\S{1,300}) fenced from the group because(?<reason>.{0,200})/,
  },
  {
    text: 'updated its subscribed',
    kind: 'start',
    cause: 'subscription-changed',
    shape: /Member (?<member>\S{1,300}) updated its subscribed/,
  },
  { text: 'Bumped group epoch', kind: 'epoch' },
];
