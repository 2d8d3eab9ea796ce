import type { ComponentChildren, JSX } from 'preact';
import { bucket, bucketBy, lastAtMost } from '../algorithms/buckets.ts';
import { lagPerMember } from '../diagnose/inspect.ts';
import type { IndexedGroup } from '../group/indexed-group.ts';
import type { Owners } from '../group/topics.ts';
import { NOBODY } from '../group/topics.ts';
import { count, plural } from '../text/words.ts';

const MOST_ROWS = 12;
/** Past this load, a member's partitions are shown as one bar. */
const MOST_CHIPS = 40;
const MOST_SLICES = 12;
const MOST_LOAD_BANDS = 6;
export const TOPIC_COLOURS = 8;

export interface Scales {
  mostLoad: number;
  mostLag: number;
}

interface Props {
  title: string;
  badge?: string | undefined;
  summary: string;
  group: IndexedGroup;
  owners: Owners;
  loads: Int32Array;
  lags: Float64Array | undefined;
  scales: Scales;
  memberFilter: string;
  children?: ComponentChildren;
}

const percent = (value: number, most: number): string => `${(100 * value) / Math.max(1, most)}%`;

function Meter({ label, value, most }: { label: string; value: number; most: number }): JSX.Element {
  return (
    <div class={`meter ${label}`}>
      <span>{label}</span>
      <span class="track">
        <span style={{ width: percent(value, most) }} />
      </span>
      <span class="number">{count(value)}</span>
    </div>
  );
}

function perTopic(group: IndexedGroup, partitions: Int32Array): [topic: number, partitions: number[]][] {
  const lists = new Map<number, number[]>();
  for (const partition of partitions) {
    const topic = lastAtMost(group.topicStart, partition);
    if (!lists.has(topic)) lists.set(topic, []);
    lists.get(topic)?.push(partition);
  }
  return [...lists];
}

function Chips({
  group,
  member,
  partitions,
}: {
  group: IndexedGroup;
  member: number;
  partitions: Int32Array;
}): JSX.Element {
  return (
    <div class="topics">
      {perTopic(group, partitions).map(([topic, list]) => (
        <span key={topic} class={`topic colour-${topic % TOPIC_COLOURS}`}>
          <span class="name">{group.topicNames[topic]}</span>
          {list.map((partition) => {
            const from = group.claims.owners[partition];
            const moved = from !== NOBODY && from !== member;
            return (
              <span
                key={partition}
                class={moved ? 'chip moved' : 'chip'}
                title={moved ? `Moved from ${group.members[from].id}` : undefined}
              >
                {moved && '→'}
                {partition - group.topicStart[topic]}
              </span>
            );
          })}
        </span>
      ))}
    </div>
  );
}

function Slices({ group, partitions }: { group: IndexedGroup; partitions: Int32Array }): JSX.Element {
  const topics = perTopic(group, partitions);
  if (topics.length > MOST_SLICES) return <div class="muted">across {plural(topics.length, 'topic')}</div>;
  return (
    <div class="topics">
      {topics.map(([topic, list]) => (
        <span key={topic} class={`topic colour-${topic % TOPIC_COLOURS}`}>
          <span class="name">{group.topicNames[topic]}</span>
          <span class="chip">×{count(list.length)}</span>
        </span>
      ))}
    </div>
  );
}

/** How many members hold how much, for a group with too many to list. */
function LoadBands({ loads }: { loads: Int32Array }): JSX.Element {
  const sorted = loads.toSorted();
  const least = sorted[0];
  const width = Math.ceil((sorted[sorted.length - 1] - least + 1) / MOST_LOAD_BANDS);
  const bands = new Map<number, number>();
  for (const load of sorted) {
    const from = load - ((load - least) % width);
    bands.set(from, (bands.get(from) ?? 0) + 1);
  }
  return (
    <div class="bands">
      <div class="muted">How many members hold each load</div>
      {[...bands].map(([from, members]) => (
        <Meter
          key={from}
          label={width === 1 ? count(from) : `${count(from)}–${count(from + width - 1)}`}
          value={members}
          most={loads.length}
        />
      ))}
    </div>
  );
}

export function AssignmentCard({
  title,
  badge,
  summary,
  group,
  owners,
  loads,
  lags,
  scales,
  memberFilter,
  children,
}: Props): JSX.Element {
  const held = bucketBy(owners, loads.length);
  const memberLags = lags && lagPerMember(lags, owners, loads.length);
  const gained = new Int32Array(loads.length);
  owners.forEach((owner, partition) => {
    const from = group.claims.owners[partition];
    if (owner !== NOBODY && from !== NOBODY && from !== owner) gained[owner]++;
  });
  const matching = [...loads.keys()].filter((member) => group.members[member].id.includes(memberFilter));
  const crowded = matching.length > MOST_ROWS;
  const shown = crowded
    ? matching.sort((a, b) => gained[b] - gained[a] || loads[b] - loads[a]).slice(0, MOST_ROWS / 2)
    : matching;

  return (
    <article class={badge ? 'card chosen' : 'card'} aria-label={title}>
      <header>
        <h3>
          {title} {badge && <span class="badge">★ {badge}</span>}
        </h3>
        {children}
      </header>
      <p class="muted">{summary}</p>
      {loads.length > MOST_ROWS && <LoadBands loads={loads} />}
      <ul>
        {shown.map((member) => (
          <li key={group.members[member].id}>
            <div class="member">
              <span class="id" title={group.members[member].id}>
                {group.members[member].id}
              </span>
              {gained[member] > 0 && <span class="gained">→ {count(gained[member])} moved here</span>}
              {loads[member] === 0 && <span class="gained">idle</span>}
            </div>
            {scales.mostLoad <= MOST_CHIPS ? (
              <Chips group={group} member={member} partitions={bucket(held, member)} />
            ) : (
              <Slices group={group} partitions={bucket(held, member)} />
            )}
            <div class="meters">
              <Meter label="load" value={loads[member]} most={scales.mostLoad} />
              {memberLags && <Meter label="lag" value={memberLags[member]} most={scales.mostLag} />}
            </div>
          </li>
        ))}
      </ul>
      {crowded && (
        <p class="muted">
          and {plural(matching.length - shown.length, 'more member')}. Those with the most moves and load are shown.
        </p>
      )}
    </article>
  );
}
