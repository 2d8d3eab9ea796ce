import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Group, Member } from '../group/group.ts';
import { distinctLabels, matching } from '../report/search.ts';
import type { WhatIf } from '../scenario/what-if.ts';
import { count } from '../text/words.ts';
import { Field, Picker, Search } from './parts.tsx';

const MOST_OPTIONS = 200;
const MOST_CHECKBOXES = 16;
const LABEL_WIDTH = 30;

/** A what-if, with partition counts as they are typed. */
export interface GroupChanges {
  base: Group;
  add: number;
  remove: string[];
  partitions: Map<string, string>;
  subscribe: Map<string, readonly string[]>;
}

export const unchanged = (base: Group): GroupChanges => ({
  base,
  add: 0,
  remove: [],
  partitions: new Map(),
  subscribe: new Map(),
});

export const whatIfOf = ({ add, remove, partitions, subscribe }: GroupChanges): WhatIf => ({
  add,
  remove,
  partitions: [...partitions].map(([topic, typed]) => [topic, typed === '' ? Number.NaN : Number(typed)]),
  subscribe: [...subscribe],
});

export const textOfMember = ({
  id,
  instanceId,
  rack,
}: Pick<Member, 'id' | 'rack'> & { instanceId?: string | null }): string => `${id} ${instanceId ?? ''} ${rack ?? ''}`;

interface Props {
  /** With the changes. */
  group: Group;
  changes: GroupChanges;
  onChange: (changes: GroupChanges, isTyped?: boolean) => void;
  query: string;
  onQuery: (text: string) => void;
  actions: ComponentChildren;
}

export function GroupControls({ group, changes, onChange, query, onQuery, actions }: Props): JSX.Element {
  const [pickedMember, pickMember] = useState('');
  const [pickedTopic, pickTopic] = useState('');
  const [topicQuery, setTopicQuery] = useState('');
  const allTopics = Object.keys(group.topics);
  const hasManyTopics = allTopics.length > MOST_CHECKBOXES;
  const topics = matching(allTopics, hasManyTopics ? topicQuery : '', String);
  const found = matching(group.members, query, textOfMember);
  const members = found.length > 0 ? found : group.members;
  const ids = members.slice(0, MOST_OPTIONS).map(({ id }) => id);
  const member = members.find(({ id }) => id === pickedMember && ids.includes(id)) ?? members.at(0);
  const topic = topics.slice(0, MOST_OPTIONS).includes(pickedTopic) ? pickedTopic : topics.at(0);
  const reads = member?.topics ?? allTopics;
  const toggle = ({ id }: Member, name: string): void => {
    const next = reads.includes(name) ? reads.filter((each) => each !== name) : [...reads, name];
    onChange({ ...changes, subscribe: new Map(changes.subscribe).set(id, next) });
  };
  const remove = ({ id }: Member): void => {
    const isAdded = !changes.base.members.some((each) => each.id === id);
    const subscribe = new Map([...changes.subscribe].filter(([each]) => each !== id));
    onChange(
      isAdded ? { ...changes, subscribe, add: changes.add - 1 } : { ...changes, remove: [...changes.remove, id] },
    );
  };
  const cutShort = (all: number, noun: string): JSX.Element | false =>
    all > MOST_OPTIONS && (
      <span class="muted">
        The list has {MOST_OPTIONS} of {count(all)} {noun}. Search for the others.
      </span>
    );
  return (
    <section class="panel" aria-label="Change the group">
      <div class="controls">
        <button type="button" onClick={() => onChange({ ...changes, add: changes.add + 1 })}>
          Add a member
        </button>
        <Picker
          label="Member"
          options={ids}
          labels={distinctLabels(ids, LABEL_WIDTH)}
          value={member?.id}
          onPick={pickMember}
        />
        {/* The second click of a double click would find the next member picked. */}
        <button type="button" disabled={!member} onClick={({ detail }) => member && detail < 2 && remove(member)}>
          Remove it
        </button>
        {cutShort(members.length, 'members')}
        {member && (
          <fieldset>
            <legend>It subscribes to</legend>
            {topics.slice(0, MOST_CHECKBOXES).map((name) => (
              <label key={name} class="check">
                <input type="checkbox" checked={reads.includes(name)} onChange={() => toggle(member, name)} />
                {name}
              </label>
            ))}
            {topics.length > MOST_CHECKBOXES && <span class="check">… find topics to see the others</span>}
          </fieldset>
        )}
      </div>
      <div class="controls">
        {hasManyTopics && (
          <Search label="Find topics" value={topicQuery} onInput={setTopicQuery} found={topics.length} />
        )}
        <Picker label="Topic" options={topics.slice(0, MOST_OPTIONS)} value={topic} onPick={pickTopic} />
        {cutShort(topics.length, 'topics')}
        {topic !== undefined && (
          <Field
            label="Partitions"
            least={changes.base.topics[topic]}
            value={changes.partitions.get(topic) ?? String(changes.base.topics[topic])}
            onInput={(typed) =>
              onChange({ ...changes, partitions: new Map(changes.partitions).set(topic, typed) }, true)
            }
          />
        )}
        {actions}
      </div>
      <div class="controls">
        <Search
          label="Find members, or a partition's owner"
          hint={`${allTopics[0] ?? 'orders'}-0`}
          value={query}
          onInput={onQuery}
        />
      </div>
    </section>
  );
}
