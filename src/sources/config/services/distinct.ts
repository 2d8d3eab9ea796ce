import { placeOf } from '../../../advice/finding.ts';
import { groupBy } from '../../../algorithms/group-by.ts';
import type { ConsumerConfig } from '../../../diagnose/settings/consumer-config.ts';

/** Without what only looks like a consumer in a folder. One that has a fault of its own stays. */
export function distinct(consumers: ConsumerConfig[]): ConsumerConfig[] {
  const followed = new Set(
    consumers.flatMap(({ origins = new Map(), at: own }) =>
      [...origins.values()].flatMap(({ at }) => (at && at.file !== own.file ? placeOf(at) : [])),
    ),
  );
  const inCode = consumers.filter(({ isMadeHere }) => isMadeHere);
  const made = groupBy(
    inCode.filter(({ groupId }) => groupId),
    ({ service, groupId }) => `${service} ${groupId}`,
  );
  const lendsItsValues = ({ places, isMadeHere }: ConsumerConfig): boolean =>
    !isMadeHere && places.size > 0 && [...places.values()].every((at) => followed.has(placeOf(at)));
  const repeatsAnother = ({ isMadeHere, service, groupId, settings: { given, values } }: ConsumerConfig): boolean =>
    isMadeHere === false &&
    (made.get(`${service} ${groupId}`) ?? []).some(({ settings }) =>
      [...given.keys()].every((key) => String(settings.values[key]) === String(values[key])),
    );
  // Code at or below the file takes its group from there, and has its own settings.
  const onlyNamesItsGroup = ({ isMadeHere, groupId, at, settings: { given, profile } }: ConsumerConfig): boolean =>
    isMadeHere === undefined &&
    given.size === 0 &&
    inCode.some(
      (each) =>
        (each.groupId ?? groupId) === groupId &&
        each.settings.profile.title === profile.title &&
        each.at.file.startsWith(at.file.replace(/[^/\\]*$/, '')),
    );
  return consumers.filter(
    (each) =>
      each.problems.some(({ severity }) => severity !== 'info') ||
      !(each.isBare || lendsItsValues(each) || repeatsAnother(each) || onlyNamesItsGroup(each)),
  );
}
