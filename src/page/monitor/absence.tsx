import type { JSX } from 'preact';
import type { Diagnosis } from '../../diagnose/doctor/doctor.ts';
import { type GroupName, groupTitle } from '../../report/flow.ts';
import { doubtedClusters } from './unread.ts';

interface Props {
  name: GroupName;
  diagnosis: Diagnosis;
  /** The groups of that id, if the link names no cluster and several have one. */
  namesakes: GroupName[];
  wasShown: boolean;
  onChoose: (name: GroupName, by: 'click') => void;
}

function reasonFor({ name, diagnosis, namesakes, wasShown }: Props): string {
  if (namesakes.length > 0) return 'Several clusters have a group with this id. Choose one.';
  if (doubtedClusters(diagnosis).some((cluster) => name.cluster === undefined || cluster === name.cluster))
    return 'Nothing is known of this group until its cluster can be read in full.';
  return wasShown
    ? 'This group has been deleted, or monitor no longer watches it.'
    : 'There is no such group. It may have been deleted, or monitor may not watch it.';
}

/** Why the chosen group is not shown. */
export function Absence(props: Props): JSX.Element {
  return (
    <>
      <h2>{groupTitle(props.name)}</h2>
      <p class="notice" role="status">
        {reasonFor(props)}
      </p>
      <div class="controls">
        {props.namesakes.map((each) => (
          <button key={each.cluster} type="button" onClick={() => props.onChoose(each, 'click')}>
            {each.cluster}
          </button>
        ))}
      </div>
    </>
  );
}
