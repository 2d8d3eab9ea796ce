// Makes one unit of the files that set up one consumer on the JVM: a listener, its factories and the application's files.

import { placeOf } from '../../../advice/finding.ts';
import { groupBy } from '../../../algorithms/group-by.ts';
import { keyInAnyClient } from '../../../profiles/settings.ts';
import { applicationOf } from '../applications.ts';
import { SPRING } from '../dialects/spring.ts';
import { type Entry, entryOf, type Member, type Unit } from '../unit.ts';
import { moduleOf, serviceNameOf } from './names.ts';
import { type Chain, makesContainers, says, Wiring } from './wiring.ts';

const OF_CONSUMER = /^spring\.kafka\.(consumer|properties)\./i;
const OF_LISTENER = /^spring\.kafka\.listener\./i;
const isBoots = ({ name }: Entry): boolean => OF_CONSUMER.test(name) || OF_LISTENER.test(name);

/** The settings that Spring Boot's entries stand for. */
function keysOf(entries: Entry[]) {
  const read = SPRING.reader({ file: '', entries });
  return entries.flatMap((entry) => {
    const placed = read?.(entry);
    const key = typeof placed === 'object' && 'key' in placed && keyInAnyClient(placed.key ?? '');
    return key ? { key, entry } : [];
  });
}

/** The listener needs a manual mode, and nothing but its factory or the application's files can set one. */
function acknowledgmentOf(listeners: Member[], chain: Chain, wiring: Wiring): Entry[] {
  const taker = listeners.find(({ listener }) => listener?.acknowledgmentLine);
  const setsMode = (each: Member): boolean =>
    says(each, /[aA]ckMode$/) &&
    (chain.members.includes(each) ? !each.entries.some(({ name }) => name === 'ack.mode') : !makesContainers(each));
  if (!taker || chain.isOpen || [...chain.members, ...wiring.around(taker)].some(setsMode)) return [];
  const setBy = chain.takesBootsListener ? 'files' : 'code';
  return [
    {
      ...entryOf('acknowledgment', setBy, taker.listener?.acknowledgmentLine ?? 1),
      file: taker.file,
      spelling: 'code',
    },
  ];
}

function listenerUnit(listeners: Member[], chain: Chain, application: Unit | undefined, wiring: Wiring): Unit {
  const [{ file, entries: own, listener: { line = 1, id = undefined } = {} }] = listeners;
  const named: Entry[] = id ? [{ ...entryOf('group.id', id, line), file, spelling: 'code' }] : [];
  const inCode = [...chain.entries, ...named, ...own, ...acknowledgmentOf(listeners, chain, wiring)];
  const ofBoot = application?.entries.filter(isBoots) ?? [];
  const isTaken = ({ name }: Entry): boolean =>
    !chain.isOpen && (OF_LISTENER.test(name) ? chain.takesBootsListener : chain.takesBootsConsumer);
  const passedOver = keysOf(ofBoot.filter((entry) => !isTaken(entry))).filter(
    ({ key }) => !inCode.some(({ name }) => keyInAnyClient(name) === key),
  );
  const shared = { file, listenerAt: { file, line }, setElsewhere: passedOver.map(({ key }) => key) };
  const passed = { passedOver: chain.isOpen ? [] : passedOver.map(({ entry }) => entry) };
  if (application && !chain.isOpen && (chain.takesBootsConsumer || chain.takesBootsListener))
    return { ...application, ...shared, ...passed, entries: [...ofBoot.filter(isTaken), ...inCode] };
  const handler = { takesBatches: false };
  const open = chain.isOpen || chain.takesBootsConsumer;
  return { ...shared, ...passed, entries: inCode, role: 'spring-code', code: { client: 'java', open, handler, line } };
}

/** Each module's application files, under the variables of the one container that has the module's name. */
function applicationsIn(units: Unit[]): Map<string, { unit: Unit; parts: Unit[] }> {
  const containers = groupBy(
    units.filter(({ entries }) => entries.some((entry) => entry.isVariable && isBoots(entry))),
    ({ name }) => name,
  );
  const applications = units.filter(
    ({ file, name }) => name === undefined && /\/application$|^application$/.test(applicationOf(file) ?? ''),
  );
  return new Map(
    [...groupBy(applications, ({ file }) => moduleOf(file))].map(([module, [first, ...others]]) => {
      const deployed = containers.get(serviceNameOf(first.file)) ?? [];
      const parts = [first, ...others, ...(deployed.length === 1 ? deployed : [])];
      const entries = parts.flatMap((part) => part.entries.map((entry) => ({ file: part.file, ...entry })));
      return [module, { unit: { ...first, entries }, parts }];
    }),
  );
}

export function joinServices(units: Unit[]): Unit[] {
  const members = units.flatMap((unit) => unit.members ?? []);
  if (members.length === 0) return units;
  const [wiring, applications] = [new Wiring(members), applicationsIn(units)];
  const [used, joined] = [new Set<string>(), new Set<Unit>()];
  const use = (entries: Entry[]): void => {
    for (const entry of entries) used.add(placeOf(entry));
  };
  const followed = new Set(
    members.flatMap(({ entries }) => entries.flatMap(({ origin }) => (origin?.at ? placeOf(origin.at) : []))),
  );

  const alike = groupBy(
    members.filter(({ listener }) => listener),
    ({ file, listener, entries }) =>
      JSON.stringify([
        moduleOf(file),
        listener?.factory,
        listener?.id,
        entries.map(({ name, value }) => [name, value]),
      ]),
  );
  const ofListeners = [...alike.values()].map((listeners) => {
    const [chain, application] = [wiring.factoryOf(listeners[0]), applications.get(moduleOf(listeners[0].file))];
    use([...chain.entries, ...listeners.flatMap(({ entries }) => entries)]);
    // What a factory that was not found may take is still checked where it stands.
    if (!chain.isOpen) for (const part of application?.parts ?? []) joined.add(part);
    return listenerUnit(listeners, chain, application?.unit, wiring);
  });

  // Any other consumer can start from another class's defaults too.
  const byEntry = new Map(members.flatMap((member) => member.entries.map((entry) => [placeOf(entry), member])));
  const completed = new Map(
    units.flatMap((unit): [Unit, Unit][] => {
      const place = placeOf({ file: unit.file, line: unit.entries.at(-1)?.line ?? 0 });
      const member = byEntry.get(place);
      if (!member || !unit.code || used.has(place)) return [];
      const chain = wiring.chainOf(member);
      const borrowed = chain.entries.filter(({ file }) => file !== unit.file);
      use(borrowed);
      const ofBoot = unit.role === 'spring-code' ? (applications.get(moduleOf(unit.file))?.unit.entries ?? []) : [];
      const setElsewhere = [...(unit.setElsewhere ?? []), ...keysOf(ofBoot).map(({ key }) => key)];
      const open = borrowed.length > 0 ? chain.isOpen || chain.takesBootsConsumer : unit.code.open;
      return [[unit, { ...unit, entries: [...borrowed, ...unit.entries], setElsewhere, code: { ...unit.code, open } }]];
    }),
  );

  const rest = units.flatMap((unit) => {
    const isUsed = (entry: Entry): boolean => used.has(placeOf({ file: unit.file, ...entry }));
    const showsConsumer = ({ name }: Entry): boolean => name.endsWith('.id') || keyInAnyClient(name) !== undefined;
    if (unit.code && unit.entries.some(isUsed) && unit.entries.filter(showsConsumer).every(isUsed)) return [];
    if (unit.code) return completed.get(unit) ?? unit;
    // Spring Cloud Stream's bindings start from Spring Boot's settings too.
    const isJoined = joined.has(unit) && !unit.entries.some(({ name }) => name.startsWith('spring.cloud.stream.'));
    const isTaken = (entry: Entry): boolean =>
      isBoots(entry) ? isJoined : followed.has(placeOf({ file: unit.file, ...entry }));
    return { ...unit, entries: unit.entries.filter((entry) => !isTaken(entry)) };
  });
  return [...ofListeners, ...rest];
}
