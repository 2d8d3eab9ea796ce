import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { bucket, bucketBy } from '../algorithms/buckets.ts';
import { lagPerMember } from '../diagnose/snapshot/inspect.ts';
import { byTopic } from '../group/assignment.ts';
import type { Figures } from '../group/figures.ts';
import type { IndexedGroup } from '../group/indexed-group.ts';
import type { Owners } from '../group/topics.ts';
import { NOBODY } from '../group/topics.ts';
import { count, percent, plural } from '../text/words.ts';
import { membersFor } from './group-search.tsx';
import { PartitionList } from './parts.tsx';

const MOST_ROWS = 12;
/** Past this load, a member's partitions are shown as a list that opens. */
const MOST_CHIPS = 40;

const MOST_LOAD_BANDS = 6;
const TOPIC_COLOURS = 8;

export interface Scales {
  mostLoad: number;
  mostLag: number;
  mostStrain: number;
}

interface Props {
  title: string;
  badge?: string | undefined;
  summary: string;
  group: IndexedGroup;
  owners: Owners;
  figures: Figures;
  lags: Float64Array | undefined;
  scales: Scales;
  query: string;
  children?: ComponentChildren;
}

const widthOf = (value: number, most: number): string => `${(100 * value) / (most || 1)}%`;

function Meter({
  label,
  value,
  most,
  text = count(value),
}: {
  label: string;
  value: number;
  most: number;
  text?: string;
}): JSX.Element {
  return (
    <div class={`meter ${label}`}>
      <span>{label}</span>
      <span class="track">
        <span style={{ width: widthOf(value, most) }} />
      </span>
      <span class="number">{text}</span>
    </div>
  );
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
      {[...byTopic(group, partitions)].map(([name, numbers]) => {
        const topic = group.topicNames.indexOf(name);
        return (
          <span key={name} class={`topic colour-${topic % TOPIC_COLOURS}`}>
            <span class="name">{name}</span>
            {numbers.map((number) => {
              const from = group.claims.owners[group.topicStart[topic] + number];
              const moved = from !== NOBODY && from !== member;
              return (
                <span
                  key={number}
                  class={moved ? 'chip moved' : 'chip'}
                  title={moved ? `Moved from ${group.members[from].id}` : undefined}
                >
                  {moved && '→'}
                  {number}
                </span>
              );
            })}
          </span>
        );
      })}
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
  figures: { loads, work },
  lags,
  scales,
  query,
  children,
}: Props): JSX.Element {
  const held = bucketBy(owners, loads.length);
  const memberLags = lags && lagPerMember(lags, owners, loads.length);
  const gained = new Int32Array(loads.length);
  owners.forEach((owner, partition) => {
    const from = group.claims.owners[partition];
    if (owner !== NOBODY && from !== NOBODY && from !== owner) gained[owner]++;
  });
  const found = membersFor(group, query, owners);
  const weights = work?.strains ?? loads;
  const [most, setMost] = useState(MOST_ROWS / 2);
  const crowded = found.length > Math.max(MOST_ROWS, most);
  const shown = crowded ? found.sort((a, b) => gained[b] - gained[a] || weights[b] - weights[a]).slice(0, most) : found;

  return (
    <article class={badge ? 'card chosen' : 'card'} aria-label={title}>
      <header>
        <h3>
          {title} {badge && <span class="badge">★ {badge}</span>}
        </h3>
        {children}
      </header>
      <p class="muted">{summary}</p>
      {loads.length > MOST_ROWS && !work && <LoadBands loads={loads} />}
      <ul>
        {shown.map((member) => (
          <li key={group.members[member].id}>
            <div class="member">
              <span class="id">
                {group.members[member].id}
                {group.members[member].instanceId && <span class="muted"> ({group.members[member].instanceId})</span>}
              </span>
              {gained[member] > 0 && <span class="gained">→ {count(gained[member])} moved here</span>}
              {loads[member] === 0 && <span class="gained">idle</span>}
            </div>
            {scales.mostLoad <= MOST_CHIPS ? (
              <Chips group={group} member={member} partitions={bucket(held, member)} />
            ) : (
              <PartitionList lists={[...byTopic(group, bucket(held, member))]} />
            )}
            <div class="meters">
              {work ? (
                <Meter
                  label="work"
                  value={work.strains[member]}
                  most={scales.mostStrain}
                  text={percent(work.shares[member])}
                />
              ) : (
                <Meter label="load" value={loads[member]} most={scales.mostLoad} />
              )}
              {memberLags && <Meter label="lag" value={memberLags[member]} most={scales.mostLag} />}
            </div>
          </li>
        ))}
      </ul>
      {crowded && (
        <p class="muted">
          Those with the most moves and load come first.{' '}
          <button type="button" class="link" onClick={() => setMost(4 * most)}>
            Show more of {plural(found.length, 'member')}
          </button>
        </p>
      )}
    </article>
  );
}
