import type { Problem } from '../advice/finding.ts';
import { utilisationOf } from '../advice/utilisation.ts';
import { mostOf } from '../algorithms/aggregates.ts';
import { demandsOf } from '../diagnose/balance/work.ts';
import { showsProcessing } from '../diagnose/doctor/causes/pace.ts';
import type { Examination } from '../diagnose/doctor/examine.ts';
import { indexGroup } from '../group/index-group.ts';
import { concurrencyAtBest, hasProcessing } from '../profiles/concurrency.ts';
import { kafkaKeyOf, keyInAnyClient, nameOf, type Settings } from '../profiles/settings.ts';
import { assumption } from '../scenario/from-group.ts';
import { speedOf } from '../scenario/group-at-end.ts';
import { plansOf } from '../scenario/plan.ts';
import { planScenario } from '../scenario/plan-scenario.ts';
import type { Scenario } from '../scenario/scenario.ts';
import { percent } from '../text/words.ts';

const CONCURRENCY_KEYS = ['processing.concurrency', 'partitionsConsumedConcurrently', 'num.stream.threads'] as const;

/** Traffic is measured over minutes, and a time per record is often rounded up. */
const BEYOND_DOUBT = 1.2;

/** Evidence that a live group handles records side by side in a way that its scenario lacks. Any run of that would be of another group. */
export function unreadConcurrencyIn(
  { status, seen, isKeyBound }: Examination,
  scenario: Scenario,
): Problem | undefined {
  const [plan] = plansOf(planScenario({ ...scenario, duration: '1s' }));
  if (!plan || !seen) return undefined;
  if (showsProcessing(seen.context) && !hasProcessing(plan.settings))
    return assumption(
      "The group's commits show the processing option, and its concurrency is not known.",
      "Give the consumer's code with --config, or give --processing and --set processing.concurrency=N.",
    );
  if (isKeyBound)
    return assumption(
      "The group's keys hold it back: one key is too hot, or the records have no key. Keys are never read, so a run would not show that.",
      'Run doctor for the cure. To try one, give the keys in a scenario.',
    );
  if (status !== 'ok' && status !== 'catching-up') return undefined;
  const group = indexGroup(seen.snapshot.group);
  const concurrency = concurrencyAtBest(plan.settings);
  const need =
    mostOf(demandsOf(group, group.claims.owners, speedOf(plan)), (own) => utilisationOf(own, concurrency)) ?? 0;
  return need > BEYOND_DOUBT
    ? assumption(
        `The group keeps up, although by this time per record its busiest member would need ${percent(need)} of its time. So it handles records side by side, or the time is too high.`,
        "Give the consumer's code with --config, or say how it works, as with --set partitionsConsumedConcurrently=6. For a handler of batches or a pool of your own, divide --processing by the records that it handles at once. To ask what a slower handler would need, use --set processing=TIME.",
      )
    : undefined;
}

/** A file sets the concurrency to something that it does not show. `set` are the user's overrides. */
export function unreadValueIn(settings: Settings | undefined, set: object): Problem | undefined {
  const overridden = Object.keys(set).map(keyInAnyClient);
  const key = CONCURRENCY_KEYS.find(
    (each) => settings?.given.has(each) && settings.unknown.has(each) && !overridden.includes(each),
  );
  return (
    settings &&
    key &&
    assumption(
      `The value of ${nameOf(settings, key)} is not known from the settings.`,
      `Give it with --set ${kafkaKeyOf(settings.profile, key)}=N.`,
    )
  );
}
