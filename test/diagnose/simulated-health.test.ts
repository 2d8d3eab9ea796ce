import { expect, test } from 'vitest';
import { shareOf } from '../support/long.ts';
import { seeds } from '../support/random-group.ts';
import { healthyState } from '../support/random-states.ts';
import { doctorAt, simulatedGroup } from '../support/simulated-timeline.ts';

const SIMULATED_GROUPS = shareOf(2000);

test(`in ${SIMULATED_GROUPS} simulated groups with deploys, bursts and periodic jobs, doctor finds no error`, async () => {
  const [errors, statuses] = [[], []];
  for (const seed of seeds(SIMULATED_GROUPS)) {
    const { kind, scenario, options, atMs } = healthyState(seed);
    const { status, findings, window } = await doctorAt(simulatedGroup(scenario, options), atMs);
    statuses.push(status);
    // An outage is an error until the first commit after it.
    if (kind === 'restartAfterOutage' && window.members.some(({ out }) => out === 0)) continue;
    errors.push(
      ...findings.filter(({ severity }) => severity === 'error').map(({ code }) => `${kind} ${seed}: ${code}`),
    );
  }
  expect(errors).toEqual([]);
  // Saying "unknown" of all would pass too.
  expect(statuses.filter((status) => status === 'ok' || status === 'catching-up').length).toBeGreaterThan(
    0.95 * SIMULATED_GROUPS,
  );
});
