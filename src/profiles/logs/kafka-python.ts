import type { LogOnlyClient } from './pattern.ts';

export const KAFKA_PYTHON: LogOnlyClient = {
  name: 'kafka-python',
  title: 'kafka-python',
  names: { session: 'session_timeout_ms', rebalanceTimeout: 'max_poll_interval_ms', batch: 'max_poll_records' },
  logs: [
    { text: 'poll timeout has expired', kind: 'caused', cause: 'poll-timeout', shape: /max_poll_interval_ms/ },
    { text: 'Heartbeat poll expired', kind: 'caused', cause: 'poll-timeout' },
    {
      text: 'Marking the coordinator dead',
      kind: 'aside',
      shape: /for group (?<group>\S{1,255}): Heartbeat session expired/,
    },
    {
      text: 'Marking the coordinator dead',
      kind: 'coordinator-moved',
      shape: /for group (?<group>\S{1,255}): .{0,30}Coordinator/,
    },
    { text: 'Marking the coordinator dead', kind: 'coordinator-unreachable', shape: /for group (?<group>\S{1,255}): / },
    { text: 'Heartbeat session expired', kind: 'dropped', cause: 'session-timeout' },
    { text: 'member_id was not recognized', kind: 'dropped', cause: 'session-timeout' },
    {
      text: 'Received member id',
      kind: 'caused',
      cause: 'member-joined',
      shape: /member id (?<member>\S{1,300}) for group (?<group>[^\s;]{1,255})/,
    },
    {
      text: 'Leaving consumer group',
      kind: 'caused',
      cause: 'member-left',
      shape: /Leaving consumer group \(?(?<group>[^\s)]{1,255})(?: \(member (?<member>[^\s)]{1,300}))?/,
    },
    { text: 'Triggering follow-up rebalance', kind: 'caused', cause: 'cooperative-follow-up' },
    { text: 'because it is rebalancing', kind: 'saw', shape: /for group (?<group>\S{1,255}) because/ },
    { text: 'is rebalancing; rejoining', kind: 'saw', shape: /Group (?<group>\S{1,255}) is rebalancing/ },
    { text: '(Re-)joining group', kind: 'joining', shape: /joining group (?![(,])(?<group>[^\s"]{1,255})$/ },
    {
      text: 'Successfully joined group',
      kind: 'joined',
      shape: /joined group (?!with )(?<group>\S{1,255}) (?:with generation |<Generation )(?<generation>\d{1,10})/,
    },
    { text: 'CommitFailedError', kind: 'commit-failed' },
    { text: 'UnknownMemberIdError', kind: 'commit-failed', shape: /OffsetCommit/ },
    { text: 'InconsistentGroupProtocolError', kind: 'no-common-strategy' },
    { text: 'FencedInstanceIdError', kind: 'instance-fenced' },
    { text: 'failed due to fatal error', kind: 'fatal', shape: /Attempt to join group (?<group>\S{1,255}) failed/ },
  ],
};
