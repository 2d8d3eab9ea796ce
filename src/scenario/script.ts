import { indexGroup } from '../group/index-group.ts';
import { asAmounts } from '../group/read-traffic.ts';
import { knownTopic } from '../group/topics.ts';
import { formatDuration } from '../text/duration.ts';
import { checkLimit, invalid, type Path } from '../text/error.ts';
import { asList, asMapping, asName, asWholeNumber, checkKeys, isMapping, type Mapping } from '../text/shape.ts';
import { didYouMean } from '../text/suggest.ts';
import { plural, quoteName } from '../text/words.ts';
import { Admission } from './admission.ts';
import { MAX_ACTIONS } from './limits.ts';
import type { Planner } from './member-plan.ts';
import { PLAN_KEYS } from './member-plan.ts';
import { parseMember, parseSubscription } from './parse-group.ts';
import { asDuration } from './parse-values.ts';
import type { Action, MemberPlan } from './plan.ts';

/** Each kind of event, with the other keys that it takes. */
const KINDS = {
  join: [],
  leave: [],
  crash: [],
  pause: ['for'],
  partitions: [],
  produce: [],
  subscribe: ['topics'],
  rollingRestart: [],
};
type Kind = keyof typeof KINDS;

/** Follows who is running through the events, so that one which cannot happen is refused before the run. */
export class Script {
  readonly actions: Action[] = [];
  readonly #file: Mapping;
  readonly #planner: Planner;
  readonly #sizes: Mapping;
  readonly #admission = new Admission();
  readonly #known = new Map<string, MemberPlan>();

  constructor(file: Mapping, planner: Planner) {
    this.#file = file;
    this.#planner = planner;
    this.#sizes = Object.assign(Object.create(null), file.topics);
  }

  join(plan: MemberPlan, atMs: number, path: Path): void {
    this.#admission.admit(plan, path);
    this.#known.set(plan.id, plan);
    this.actions.push({ type: 'join', atMs, plan });
  }

  /** Returns the time and the place of the last one. */
  readEvents(): { atMs: number; path: Path } | undefined {
    const events = asList(this.#file.events ?? [], ['events'], '[{ at: 30s, join: c3 }]').map((value, position) => {
      const path = ['events', position];
      const event = asMapping(value, path, '{ at: 30s, join: c3 }');
      checkKeys(event, ['at', ...Object.entries(KINDS).flat(2)], path);
      const kinds = (Object.keys(KINDS) as Kind[]).filter((kind) => kind in event);
      if (kinds.length !== 1) throw invalid(`an event needs exactly one of ${Object.keys(KINDS).join(', ')}.`, path);
      checkKeys(event, ['at', kinds[0], ...KINDS[kinds[0]]], path);
      return { event, path, kind: kinds[0], atMs: asDuration(event.at, [...path, 'at']) };
    });
    for (const { event, path, kind, atMs } of events.sort((left, right) => left.atMs - right.atMs)) {
      this.#read(kind, event, atMs, path);
      checkLimit(this.actions.length, MAX_ACTIONS, 'joins, restarts and other events', path);
    }
    this.actions.sort((left, right) => left.atMs - right.atMs);
    return events.at(-1);
  }

  #read(kind: Kind, event: Mapping, atMs: number, eventPath: Path): void {
    const path = [...eventPath, kind];
    const value = event[kind];
    if (kind === 'join') this.join(this.#planToJoin(value, path), atMs, path);
    else if (kind === 'partitions') this.#grow(asMapping(value, path, '{ orders: 8 }'), atMs, path);
    else if (kind === 'produce') {
      for (const [topic, rates] of asAmounts(asMapping(value, path, '{ orders: 50 }'), path, this.#sizes))
        this.actions.push({ type: kind, atMs, topic, rates });
    } else if (kind === 'rollingRestart')
      this.#restartAll(asMapping(value, path, '{ every: 30s, down: 5s }'), atMs, path);
    else {
      const plan = this.#running(asName(value, path), `the ${kind} event at ${formatDuration(atMs)}`, path);
      const member = plan.id;
      if (kind === 'pause')
        this.actions.push({ type: kind, atMs, member, forMs: asDuration(event.for, [...eventPath, 'for']) });
      else if (kind === 'subscribe') {
        const topics = parseSubscription(event.topics, member, this.#sizes, [...eventPath, 'topics']);
        this.#known.set(member, { ...plan, topics });
        this.actions.push({ type: kind, atMs, member, topics });
      } else {
        this.#admission.release(plan);
        this.actions.push({ type: kind, atMs, member });
      }
    }
  }

  /** A bare id that ran before comes back as it was. */
  #planToJoin(value: unknown, path: Path): MemberPlan {
    const member = parseMember(value, this.#sizes, path, PLAN_KEYS);
    const earlier = isMapping(value) ? undefined : this.#known.get(member.id);
    if (earlier) return { ...earlier, owned: undefined };
    indexGroup({ topics: {}, members: [member] });
    return this.#planner.plan(member, value, path);
  }

  #running(id: string, event: string, path: Path): MemberPlan {
    const plan = this.#admission.present.get(id);
    if (plan) return plan;
    const hint = this.#known.has(id)
      ? 'Let it join again first.'
      : didYouMean(id, this.#known.keys(), 'Add it to members, or remove the event.');
    throw invalid(`${event} names ${quoteName(id)}, which is not running at that time. ${hint}`, path);
  }

  #grow(sizes: Mapping, atMs: number, path: Path): void {
    for (const [topic, size] of Object.entries(sizes)) {
      knownTopic(topic, this.#sizes, 'partitions names', [...path, topic]);
      const partitions = asWholeNumber(size, [...path, topic]);
      const now = Number(this.#sizes[topic]);
      if (partitions <= now) {
        throw invalid(
          `partitions: ${quoteName(topic)} has ${plural(now, 'partition')} by then, and Kafka can only add some. Give more.`,
          path,
        );
      }
      this.#sizes[topic] = partitions;
      this.actions.push({ type: 'grow', atMs, topic, partitions });
    }
  }

  #restartAll(restart: Mapping, atMs: number, path: Path): void {
    checkKeys(restart, ['every', 'down'], path);
    const [everyMs, downMs] = ['every', 'down'].map((key) => asDuration(restart[key], [...path, key]));
    for (const [turn, member] of [...this.#admission.present.keys()].entries()) {
      this.actions.push({ type: 'restart', atMs: atMs + turn * everyMs, member, downMs });
    }
  }
}
