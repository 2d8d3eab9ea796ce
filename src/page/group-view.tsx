import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { lagPerMember } from '../diagnose/inspect.ts';
import type { Outcome } from '../diagnose/recommend.ts';
import { loadRange, localShare } from '../diagnose/recommend.ts';
import { Assignment } from '../group/assignment.ts';
import type { Group } from '../group/group.ts';
import { groupHeadline, outcomeName } from '../report/headline.ts';
import type { GroupContent } from '../report/html/content.ts';
import { count } from '../text/words.ts';
import { AssignmentCard, type Scales } from './assignment-card.tsx';
import type { Results } from './compute.ts';
import { GroupControls } from './group-controls.tsx';
import { Findings, Pending, Table } from './parts.tsx';
import { useResult } from './use-result.ts';
import type { ViewProps } from './view-props.ts';

export function GroupView({ task, onChange, actions }: ViewProps<GroupContent>): JSX.Element {
  const outcome = useResult(task);
  const [memberFilter, setMemberFilter] = useState('');
  const { group } = task.snapshot;
  const change = (changed: Group): void =>
    onChange({ ...task, custom: undefined, inspecting: false, snapshot: { ...task.snapshot, group: changed } });
  const adopt = (assignment: Assignment): void => {
    const members = group.members.map(({ generation: _, ...member }) => ({
      ...member,
      owned: Object.fromEntries(assignment.partitionsOf(member.id)),
    }));
    change({ ...group, members });
  };
  return (
    <>
      <GroupControls
        group={group}
        onChange={change}
        memberFilter={memberFilter}
        onMemberFilter={setMemberFilter}
        actions={actions}
      />
      <Pending outcome={outcome}>
        {outcome.result && (
          <GroupResult task={task} result={outcome.result} memberFilter={memberFilter} onAdopt={adopt} />
        )}
      </Pending>
    </>
  );
}

function scalesOf({ comparison: { group, outcomes }, inspection, lags }: Results['group']): Scales {
  const all = [group.claims.owners, ...outcomes.map(({ owners }) => owners)];
  const most = (values: number[]): number => values.reduce((top, value) => Math.max(top, value), 0);
  return {
    mostLoad: most([inspection.figures, ...outcomes].map(({ max }) => max)),
    mostLag: lags ? most(all.map((owners) => most(lagPerMember(lags, owners, group.members.length)))) : 0,
  };
}

interface ResultProps {
  task: GroupContent;
  result: Results['group'];
  memberFilter: string;
  onAdopt: (assignment: Assignment) => void;
}

function GroupResult({ task, result, memberFilter, onAdopt }: ResultProps): JSX.Element {
  const { group, outcomes, recommended, reason, caveats } = result.comparison;
  const { figures, findings } = result.inspection;
  const shared = { group, lags: result.lags, scales: scalesOf(result), memberFilter };
  const owned = figures.assigned > 0;
  const cells = (each: Outcome): string[] => [
    outcomeName(each),
    loadRange(each),
    count(each.moved),
    count(each.idle),
    ...(group.racks ? [localShare(each)] : []),
  ];
  return (
    <>
      <h2>{groupHeadline(group, task.snapshot.name)}</h2>
      {task.inspecting && <Findings findings={findings} whenNone="Nothing looks wrong." />}
      <div class="columns">
        <Table
          name="Strategies"
          titles={['Strategy', 'Each>', 'Moved>', 'Idle>', ...(group.racks ? ['Local>'] : [])]}
          rows={outcomes}
          cells={cells}
        />
        <div>
          <p class="verdict">
            <b>Recommended: {recommended}.</b> {reason}
          </p>
          {[...caveats, ...task.snapshot.notes].map((text) => (
            <p key={text} class="muted">
              {text}
            </p>
          ))}
        </div>
      </div>
      <p class="muted">
        {owned ? (
          <>
            <span class="chip moved">→3</span> marks a partition that is taken from another member.
          </>
        ) : (
          'Nobody owns anything yet. Adopt a result, then change the group to see what moves.'
        )}
      </p>
      <div class="cards">
        {owned && (
          <AssignmentCard
            {...shared}
            title="Now"
            summary={`${loadRange(figures)} each, ${count(figures.idle)} idle`}
            owners={group.claims.owners}
            loads={figures.loads}
          />
        )}
        {outcomes.map((each) => (
          <AssignmentCard
            {...shared}
            key={each.strategy}
            title={each.strategy}
            badge={each.strategy === recommended ? 'recommended' : undefined}
            summary={`${loadRange(each)} each, ${count(each.moved)} moved, ${count(each.idle)} idle`}
            owners={each.owners}
            loads={each.loads}
          >
            <button
              type="button"
              title="Make this what the members own now"
              aria-label={`Adopt ${each.strategy}`}
              onClick={() => onAdopt(new Assignment(group, each.owners))}
            >
              Adopt
            </button>
          </AssignmentCard>
        ))}
      </div>
    </>
  );
}
