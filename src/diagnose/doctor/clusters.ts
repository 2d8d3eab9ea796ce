import { advise } from '../../advice/advise.ts';
import { about, type Finding, gravestFirst } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import { type Diagnosis, worstFirst } from './doctor.ts';

export function unreadCluster(failure: string, fix: string): Finding {
  const message = `The cluster could not be read: ${failure}`;
  return advise({ code: 'not-seen', severity: 'warning', subject: about('input'), message, remedies: [act(fix)] }, []);
}

/** Marks each group, and each finding that is of no group, with the name that a fleet file gives their cluster. */
export function onCluster(diagnosis: Diagnosis, cluster: string | undefined): Diagnosis {
  if (cluster === undefined) return diagnosis;
  return {
    groups: diagnosis.groups.map(({ group, ...rest }) => ({ group, cluster, ...rest })),
    findings: diagnosis.findings.map((each) => ({ ...each, cluster })),
  };
}

export const joinClusters = (diagnoses: Diagnosis[]): Diagnosis => ({
  groups: worstFirst(diagnoses.flatMap(({ groups }) => groups)),
  findings: gravestFirst(diagnoses.flatMap(({ findings }) => findings)),
});
