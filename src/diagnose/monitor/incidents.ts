import { hasTrait } from '../../advice/codes.ts';
import { type Finding, gravestFirst } from '../../advice/finding.ts';
import { mostOf } from '../../algorithms/aggregates.ts';
import { formatDuration } from '../../text/duration.ts';
import { listSome } from '../../text/words.ts';
import { type Diagnosis, type GroupDiagnosis, worstFirst } from '../doctor/doctor.ts';
import { THRESHOLDS } from '../thresholds.ts';
import { nameOfPartition } from '../timeline/events.ts';

export interface FindingEvent {
  at: string;
  event: 'opened' | 'changed' | 'closed';
  /** The same from `opened` to `closed`. */
  incident: string;
  /** Null for a finding about the cluster. */
  group: string | null;
  finding: Finding;
}

interface Incident {
  id: string;
  /** As of the last poll that had it. */
  finding: Finding;
  /** As of its last event. Undefined until it opens. */
  told: Finding | undefined;
  /** The first of the polls in a row that have not agreed with `told`. */
  differsFromMs: number | undefined;
  /** The greatest age of its late records. */
  peakMs: number;
}

/** In intervals, within bounds: how long a warning or another code must last to be told, and how long a finding must be gone. */
const WAITS = {
  opening: { intervals: 3, leastMs: 10_000, mostMs: 30_000 },
  closing: { intervals: 6, leastMs: 10_000, mostMs: 60_000 },
};
/** While a group's status is unknown, nothing shows that the cause is gone. */
const CLOSING_IN_DOUBT_MS = 600_000;

const sharePartitions = (one: Finding, other: Finding): boolean =>
  Boolean(one.partitions?.some((name) => other.partitions?.includes(name)));
const overlap = (one: Finding, other: Finding): boolean =>
  (['delays', 'loses'] as const).some((harm) => hasTrait(one, harm) && hasTrait(other, harm)) &&
  sharePartitions(one, other);
const sameCode = (one: Finding, other: Finding): boolean => one.code === other.code;
/** The surest first. An incident is a harm to some partitions, whatever its code becomes. */
const MATCHES = [(one: Finding, other: Finding) => sameCode(one, other) && overlap(one, other), overlap, sameCode];

/** Follows findings from poll to poll, so that each incident opens once and closes once. */
export class Incidents {
  readonly #byGroup = new Map<string | null, Incident[]>();
  readonly #intervalMs: number;
  readonly #openingMs: number;
  readonly #closingMs: number;
  #count = 0;

  constructor(intervalMs: number) {
    this.#intervalMs = intervalMs;
    [this.#openingMs, this.#closingMs] = [WAITS.opening, WAITS.closing].map(({ intervals, leastMs, mostMs }) =>
      Math.min(mostMs, Math.max(leastMs, intervals * intervalMs)),
    );
  }

  /** As the last events told them. */
  get open(): [group: string | null, finding: Finding][] {
    return [...this.#byGroup].flatMap(([group, own]) =>
      own.flatMap(({ told }) => (told ? [[group, told] as [string | null, Finding]] : [])),
    );
  }

  /**
   * Returns the events, and the diagnosis with what earlier polls add to it. Without `isClusterSeen`, one finding about the
   * cluster stands for all the groups, whose own stay as they are.
   */
  update(diagnosis: Diagnosis, atMs: number, isClusterSeen: boolean): { events: FindingEvent[]; diagnosis: Diagnosis } {
    const events: FindingEvent[] = [];
    const findings = this.#follow({ group: null, findings: diagnosis.findings }, atMs, this.#closingMs, events);
    if (!isClusterSeen) return { events, diagnosis };
    const groups = diagnosis.groups.map((each) => {
      const closingMs = !each.window ? Infinity : each.status === 'unknown' ? CLOSING_IN_DOUBT_MS : this.#closingMs;
      return { ...each, findings: this.#follow(each, atMs, closingMs, events) };
    });
    const present = new Set<string | null>([null, ...groups.map(({ group }) => group)]);
    for (const group of this.#byGroup.keys())
      if (!present.has(group)) this.#follow({ group, findings: [] }, atMs, 0, events);
    return { events, diagnosis: { groups: worstFirst(groups), findings } };
  }

  #follow(
    { group, findings, window }: Pick<GroupDiagnosis, 'group' | 'findings' | 'window'>,
    atMs: number,
    closingMs: number,
    events: FindingEvent[],
  ): Finding[] {
    const grave = findings.filter(({ severity }) => severity !== 'info');
    const earlier = this.#byGroup.get(group) ?? [];
    if (grave.length + earlier.length === 0) return findings;
    const found = pair(earlier, grave);
    for (const finding of grave.filter((each) => ![...found.values()].includes(each))) {
      const id = `${atMs.toString(36)}-${(this.#count++).toString(36)}`;
      found.set({ id, finding, told: undefined, differsFromMs: undefined, peakMs: 0 }, finding);
    }
    const late = new Map(
      window?.partitions.flatMap((each) =>
        (each.lagMs ?? 0) > (each.deadlineMs ?? Infinity) ? [[nameOfPartition(each), each.lagMs ?? 0]] : [],
      ),
    );
    const explained = new Set(grave.flatMap((each) => (hasTrait(each, 'delays') && each.partitions) || []));
    const shown = findings.filter(({ severity }) => severity === 'info');
    const kept = [...new Set([...earlier, ...found.keys()])].filter((incident) => {
      const own = found.get(incident);
      const ages = new Map(
        [...late].filter(
          ([name]) => (own ?? incident.finding).partitions?.includes(name) && (own || !explained.has(name)),
        ),
      );
      const finding = carryOn(incident, own, hasTrait(incident.finding, 'delays') ? ages : new Map(), atMs);
      if (finding) shown.push(finding);
      // A lag that falls because its records were deleted shows no recovery.
      const isSkipped = grave.some(
        (each) => each.code === 'records-lost' && each !== own && sharePartitions(each, incident.finding),
      );
      const event = this.#eventFor(
        incident,
        finding,
        atMs,
        isSkipped ? Math.max(closingMs, CLOSING_IN_DOUBT_MS) : closingMs,
      );
      if (event)
        events.push({
          at: new Date(atMs).toISOString(),
          event,
          incident: incident.id,
          group,
          finding: incident.told as Finding,
        });
      return event !== 'closed' && Boolean(finding ?? incident.told);
    });
    if (kept.length > 0) this.#byGroup.set(group, kept);
    else this.#byGroup.delete(group);
    return gravestFirst(shown);
  }

  #eventFor(
    incident: Incident,
    finding: Finding | undefined,
    atMs: number,
    closingMs: number,
  ): FindingEvent['event'] | undefined {
    const { told } = incident;
    const agrees = finding
      ? finding.code === told?.code && finding.severity === told.severity
      : !told || closingMs === Infinity;
    incident.differsFromMs = agrees ? undefined : (incident.differsFromMs ?? atMs);
    if (incident.differsFromMs === undefined) return undefined;
    const differsMs = atMs - incident.differsFromMs;
    if (!finding) return differsMs >= closingMs ? 'closed' : undefined;
    // An error must have lasted for an interval, which its own start can show.
    const lastedMs = Math.max(differsMs, atMs - (finding.from ? Date.parse(finding.from) : atMs));
    const isDue =
      finding.severity === 'error' && told?.severity !== 'error'
        ? differsMs > 0 || lastedMs >= this.#intervalMs
        : differsMs >= this.#openingMs;
    if (!isDue) return undefined;
    [incident.told, incident.differsFromMs] = [finding, undefined];
    return told ? 'changed' : 'opened';
  }
}

function pair(incidents: Incident[], findings: Finding[]): Map<Incident, Finding> {
  const [pairs, free] = [new Map<Incident, Finding>(), new Set(findings)];
  for (const matches of MATCHES) {
    for (const incident of incidents) {
      const finding = pairs.has(incident) ? undefined : [...free].find((each) => matches(incident.finding, each));
      if (finding && free.delete(finding)) pairs.set(incident, finding);
    }
  }
  return pairs;
}

/** An incident keeps its start. While its records are late it also stays as grave as it was, until their age is well down. */
function carryOn(
  incident: Incident,
  found: Finding | undefined,
  ages: Map<string, number>,
  atMs: number,
): Finding | undefined {
  const { finding: last, told, id } = incident;
  const ageMs = mostOf([...ages.values()], (each) => each) ?? 0;
  incident.peakMs = Math.max(incident.peakMs, ageMs);
  const isHeld = told !== undefined && ageMs > THRESHOLDS.recoveredShare * incident.peakMs;
  if (!found && !isHeld) return undefined;
  const waited = `Records of ${listSome([...ages.keys()], 3)} are still late. The oldest has waited ${formatDuration(ageMs)}, and ${formatDuration(incident.peakMs)} was the most.`;
  const finding = found ?? {
    ...last,
    message: `${waited} What caused that no longer shows.`,
    fix: 'If the wait goes on shrinking, nothing more needs changing.',
    remedies: [],
    set: undefined,
  };
  incident.finding = {
    ...finding,
    ...(isHeld && last.severity === 'error' && { severity: 'error' }),
    ...(last.from && { from: last.from, to: found?.to ?? new Date(atMs).toISOString() }),
    incident: id,
  };
  return incident.finding;
}
