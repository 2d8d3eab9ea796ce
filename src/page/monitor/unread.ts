import type { Diagnosis } from '../../diagnose/doctor/doctor.ts';

/** Without a fleet file, the one cluster has no name. */
type Cluster = string | undefined;

/** The one `not-seen` that comes from a whole list of groups. Any other leaves open which groups exist. */
const NO_SUCH_GROUP = 'The cluster has no group';

/** The clusters that may have groups which the diagnosis lacks. */
export const doubtedClusters = ({ findings }: Diagnosis): Cluster[] => [
  ...new Set(
    findings
      .filter(({ code, message }) => code === 'not-seen' && !message.includes(NO_SUCH_GROUP))
      .map(({ cluster }) => cluster),
  ),
];

/** The doubted clusters of which no group was read either. */
export const unreadClusters = (diagnosis: Diagnosis): Cluster[] =>
  doubtedClusters(diagnosis).filter((name) =>
    diagnosis.groups.every(({ cluster, status, window }) => cluster !== name || (status === 'unknown' && !window)),
  );
