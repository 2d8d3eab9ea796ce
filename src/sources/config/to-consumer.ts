import { about, type Evidence, type Problem } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import type { ConsumerConfig } from '../../diagnose/settings/consumer-config.ts';
import { profileOf } from '../../profiles/clients.ts';
import { JAVA } from '../../profiles/java.ts';
import type { Key } from '../../profiles/keys.ts';
import type { Client, Profile } from '../../profiles/profile.ts';
import { isBrokerKey, nameOf, type Settings } from '../../profiles/settings.ts';
import { plainName } from '../../text/words.ts';
import { CONNECT_WORKER } from './dialects/connect.ts';
import { type Dialect, mentions } from './dialects/dialect.ts';
import { OWN_NAMES } from './dialects/own-names.ts';
import { frameworkOptionsIn } from './framework-options.ts';
import { guessClient } from './guess-client.ts';
import { foreignKey, interpret, isOpen, type PlacedEntry, problemWith, type Verdict, withValue } from './interpret.ts';
import { BASE, type Layer, type Sorted } from './sort-entries.ts';
import type { Entry, Unit } from './unit.ts';

const OFFSET_STORE = 'enable.auto.offset.store';

/** As a call of the factory where the code has that, and otherwise as an attribute of @KafkaListener. */
const springThreadsLine =
  (written = '') =>
  (threads: string): string =>
    written.endsWith('.setConcurrency') ? `${written}(${threads});` : `concurrency = "${threads}"`;

export function toConsumer(
  { unit, unplaced, keysOf }: Sorted,
  dialect: Dialect,
  { profile, scope, stack, inherited }: { profile: string; scope: string; stack: Layer[]; inherited: PlacedEntry[] },
  chosen: Client | undefined,
): ConsumerConfig {
  const { file, code } = unit;
  const own = stack.flatMap(({ winners }) => [...winners.values()]);
  const ofDialect = dialect.profileIn?.(unit) ?? dialect.profile;
  const isOwn = ofDialect && [undefined, ofDialect.name, dialect.profile?.name, ofDialect.library].includes(chosen);
  const named = isOwn ? undefined : (chosen ?? code?.client);
  const shown = named
    ? profileOf(named)
    : (ofDialect ??
      guessClient(own, code !== undefined && !unit.role, mentions(unit, /^(node\.(env|options)|npm\.config\..*)$/)));
  const client = (code?.makesCall && shown?.withCall?.profile) || (shown ?? JAVA);
  const { settings, places, origins, problems } = interpret([...inherited, ...own], client, dialect, scope, unit);
  // The default must not be judged in place of a setting that may be there.
  const strays = stack.flatMap((layer) => layer.astray);
  const mayBeSet = [
    ...unplaced.map(({ key }) => key),
    ...(unit.setElsewhere ?? []),
    ...[...keysOf].flatMap(([other, keys]) =>
      other !== dialect && [other, dialect].includes(OWN_NAMES) ? [...keys] : [],
    ),
  ];
  for (const key of mayBeSet) if (!places.has(key)) (settings.unknown as Set<Key>).add(key);

  const { storesBy } = code?.handler ?? {};
  // With the default, that call fails at the first record. So a program that runs makes the setting where it was not seen.
  const isStoreImplied = storesBy !== undefined && !places.has(OFFSET_STORE) && !settings.unknown.has(OFFSET_STORE);
  if (isStoreImplied) (settings.unknown as Set<Key>).add(OFFSET_STORE);

  const doubts = strays.flatMap(({ mayBeRead: key }): [Key, string][] =>
    key ? [[key, `That holds unless the application passes its own value of ${key} on.`]] : [],
  );
  if (!shown)
    doubts.push(['max.poll.records', "That holds for Java's client, and nothing in the file shows the client."]);
  const ofParameters = [...origins].flatMap(([key, { isParameter }]): [Key, string][] =>
    isParameter ? [[key, 'That holds unless a caller passes another value.']] : [],
  );

  const astray = (profile === BASE ? strays : (stack.at(-1)?.astray ?? [])).map((stray) => {
    const name = plainName(stray.code === 'not-in-client' ? stray.written.replace(/.*\./, '') : stray.written);
    const evidence = [{ file: stray.file ?? file, line: stray.line }];
    return problemWith(name, evidence, ...verdictOnStray(stray, name, client, dialect, scope));
  });
  const handler = code?.handler ?? { takesBatches: own.some(({ key }) => key === 'eachBatch') };
  const groupEntry = own.findLast(({ key }) => key === 'group.id' || key === 'groupId');
  const groupId = groupEntry?.value;
  // A listener's group is as sure where it is taken from the application's file as where it is written there.
  const isGroupSure = !groupEntry?.isDefault || (unit.listenerAt && groupEntry.origin?.at);
  const parts = [unit.name, dialect.title === '' ? undefined : scope].filter(Boolean) as string[];
  const name =
    (code && (groupId || own.findLast(({ key }) => key === 'application.id')?.value)) ||
    parts.join('/') ||
    groupId ||
    scope ||
    'consumer';
  const at = unit.listenerAt ?? {
    file: code ? file : (stack.at(-1)?.file ?? file),
    line: code?.line ?? stack.at(-1)?.line ?? 1,
  };
  const caveat = unit.missingBase
    ? `This file overrides ${unit.missingBase}, which was not given, so only the settings that are written here are checked.`
    : code?.open
      ? 'Some of its options come from outside this file, so only those that are written here are checked.'
      : dialect.caveat;
  return {
    name: /^[\w./ -]{1,255}$/.test(name) ? name : 'consumer',
    groupId: !isGroupSure || !groupId || code?.groupPostfix === null ? undefined : groupId + (code?.groupPostfix ?? ''),
    profile: profile === BASE ? undefined : profile.split(/ *, */).map(plainName).join(),
    at,
    framework: dialect.title || undefined,
    guessed: !named && !dialect.profile,
    caveat,
    options: frameworkOptionsIn([...inherited, ...own], client, dialect, {
      scope,
      at,
      isOpen: isOpen(unit),
      isWrapped: code?.isWrapped === true,
    }),
    unread: Boolean(code?.open) && places.size === 0 && !unit.listenerAt,
    isBare:
      [...places.keys()].every(isBrokerKey) &&
      (dialect === CONNECT_WORKER || (!dialect.profile && groupEntry?.isVariable === true)),
    isMadeHere: code?.isMadeHere,
    isGroupless: unit.role === 'groupless-code',
    handler,
    settings: {
      ...settings,
      besideProcessing: handler.takesBatches ? 'eachBatch' : code?.commitsBy,
      hasPluginOptions: code?.hasPluginOptions,
      threadsLine:
        unit.role === 'spring-code' ? springThreadsLine(settings.given.get('num.stream.threads')) : undefined,
    },
    places,
    origins,
    doubts: new Map([
      ...doubts.filter(([key]) => !places.has(key)),
      ...ofParameters,
      ...(dialect.doubts?.(unit) ?? []),
    ]),
    problems: [
      ...astray,
      ...problems,
      ...(isStoreImplied ? [impliedBy(storesBy, at)] : []),
      ...(unit.passedOver ?? []).map(notTaken),
      ...unstableIdIn(unit, places.get('group.instance.id'), settings),
    ],
  };
}

function verdictOnStray(
  { code, written, value, meant, mayBeRead }: Layer['astray'][number],
  plain: string,
  client: Profile,
  dialect: Dialect,
  scope: string,
): Verdict {
  const name = /ssl|sasl/i.test(meant) ? plain : withValue(plain, value);
  // What stands in a kafkaJS block is passed on only if it is known.
  if (code === 'not-in-client')
    return foreignKey(meant, name, client, { ...dialect, dropsUnknownKeys: written.includes('.kafkaJS.') }, scope);
  if (mayBeRead)
    return [
      'misplaced-key',
      'warning',
      dialect.title
        ? `${dialect.title} does not pass ${name} to the consumer. It has no effect unless the application reads it in its own code, as with @Value.`
        : `${name} is not Kafka's key. It has no effect unless the application reads it in its own code.`,
      `If no code reads it, write it as ${plainName(meant)}. If code does, keep it: the application would not start without it.`,
    ];
  const fatal = client.refuses.unknownKeys && !dialect.dropsUnknownKeys;
  const outcome = fatal ? `and ${client.title} refuses to start with it` : 'so it has no effect';
  const message =
    code === 'misspelt-key'
      ? `${name} is not a key that the client knows, ${outcome}.`
      : `${name} has no effect in this place.`;
  return [code, fatal ? 'error' : 'warning', message, `Write it as ${plainName(meant)}.`];
}

const impliedBy = (call: string, at: Evidence): Problem =>
  problemWith(
    OFFSET_STORE,
    [at],
    'assumed',
    'info',
    `The code calls ${call}(), which fails unless ${OFFSET_STORE} is false. That setting was not found here, so it is taken to be made elsewhere.`,
    `If it is not, set ${OFFSET_STORE} to false.`,
  );

const notTaken = ({ written, value, file = '', line }: Entry): Problem =>
  problemWith(
    plainName(written),
    [{ file, line }],
    'no-effect',
    'info',
    `The listener's own factory is not seen to take ${withValue(plainName(written), value)}, so the checks that need it are skipped.`,
    'Set it in the factory, since Spring Boot applies it only to its own.',
  );

function unstableIdIn({ newInEachPod }: Unit, at: Evidence | undefined, settings: Settings): Problem[] {
  if (!at || !newInEachPod?.has(at.line)) return [];
  const name = nameOf(settings, 'group.instance.id');
  return [
    {
      code: 'unstable-instance-id',
      severity: 'warning',
      subject: about('setting', name),
      message: `${name} comes from the pod's name, and each new pod of a Deployment has another. A static member does not leave when it stops, so in a deploy each old pod's partitions wait for a whole session timeout.`,
      remedies: [
        { kind: 'unset', key: 'group.instance.id' },
        act('To keep static membership, run it as a StatefulSet.'),
      ],
      evidence: [at],
    },
  ];
}
