import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Group } from '../group/group.ts';
import { MAX_MEMBERS, MAX_PARTITIONS } from '../group/limits.ts';
import { applyWhatIf } from '../scenario/what-if.ts';
import { Search } from './parts.tsx';

const MOST_OPTIONS = 200;
const MOST_CHECKBOXES = 16;

interface Props {
  group: Group;
  onChange: (group: Group) => void;
  memberFilter: string;
  onMemberFilter: (text: string) => void;
  actions: ComponentChildren;
}

function resize(group: Group, topic: string, size: number): Group {
  if (size >= group.topics[topic]) return applyWhatIf(group, { partitions: [[topic, Math.min(size, MAX_PARTITIONS)]] });
  const known = group.racks &&
    Object.hasOwn(group.racks, topic) && { racks: { ...group.racks, [topic]: group.racks[topic].slice(0, size) } };
  return { ...group, topics: { ...group.topics, [topic]: size }, ...known };
}

function Picker(props: {
  label: string;
  options: string[];
  value: string | undefined;
  onPick: (value: string) => void;
}): JSX.Element {
  return (
    <label>
      {props.label}
      <select value={props.value} onChange={({ currentTarget }) => props.onPick(currentTarget.value)}>
        {props.options.map((option) => (
          <option key={option} value={option}>
            {option}
          </option>
        ))}
      </select>
    </label>
  );
}

export function GroupControls({ group, onChange, memberFilter, onMemberFilter, actions }: Props): JSX.Element {
  const [pickedMember, pickMember] = useState('');
  const [pickedTopic, pickTopic] = useState('');
  const [topicFilter, setTopicFilter] = useState('');
  const allTopics = Object.keys(group.topics);
  const topics = allTopics.filter((name) => name.includes(topicFilter)).slice(0, MOST_OPTIONS);
  const members = group.members.filter(({ id }) => id.includes(memberFilter)).slice(0, MOST_OPTIONS);
  const member = members.find(({ id }) => id === pickedMember) ?? members.at(0);
  const topic = topics.includes(pickedTopic) ? pickedTopic : topics.at(0);
  const reads = member?.topics ?? allTopics;

  const toggle = (name: string): void => {
    const next = reads.includes(name) ? reads.filter((each) => each !== name) : [...reads, name];
    onChange({ ...group, members: group.members.map((each) => (each === member ? { ...each, topics: next } : each)) });
  };

  return (
    <section class="panel" aria-label="Change the group">
      <div class="controls">
        <button
          type="button"
          disabled={group.members.length >= MAX_MEMBERS}
          onClick={() => onChange(applyWhatIf(group, { add: 1 }))}
        >
          Add a member
        </button>
        {(group.members.length > 12 || memberFilter) && (
          <Search label="Find members" value={memberFilter} onInput={onMemberFilter} />
        )}
        <Picker label="Member" options={members.map(({ id }) => id)} value={member?.id} onPick={pickMember} />
        <button
          type="button"
          disabled={!member}
          onClick={() => member && onChange(applyWhatIf(group, { remove: [member.id] }))}
        >
          Remove it
        </button>
        {member && (
          <fieldset>
            <legend>It subscribes to</legend>
            {topics.slice(0, MOST_CHECKBOXES).map((name) => (
              <label key={name} class="check">
                <input type="checkbox" checked={reads.includes(name)} onChange={() => toggle(name)} />
                {name}
              </label>
            ))}
            {topics.length > MOST_CHECKBOXES && <span class="check">… find topics to see the others</span>}
          </fieldset>
        )}
      </div>
      <div class="controls">
        {allTopics.length > MOST_CHECKBOXES && (
          <Search label="Find topics" value={topicFilter} onInput={setTopicFilter} />
        )}
        <Picker label="Topic" options={topics} value={topic} onPick={pickTopic} />
        {topic !== undefined && (
          <label>
            Partitions
            <input
              type="number"
              min={0}
              required
              value={group.topics[topic]}
              onInput={({ currentTarget }) =>
                currentTarget.validity.valid && onChange(resize(group, topic, currentTarget.valueAsNumber))
              }
            />
          </label>
        )}
        {actions}
      </div>
    </section>
  );
}
