import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { BUILT_IN, findBuiltIn } from '../assignors/strategies.ts';
import { isMapping, type Mapping } from '../group/shape.ts';
import type { ScenarioContent } from '../report/html/content.ts';
import { type Client, type Key, keyFor, nameIn, parseValue, resolveSettings } from '../settings/settings.ts';
import { rewriteScenario } from '../simulator/rewrite.ts';
import type { ViewProps } from './task-view.tsx';

const STRATEGY = 'partition.assignment.strategy';

/** Shows what is typed even where it is not valid, so that the field stays editable. */
function valuesIn(file: Mapping, client: Client): Record<Key, unknown> {
  const given = Object.entries(isMapping(file.config) ? file.config : {}).map(([name, raw]) => {
    const key = keyFor(client, name);
    const parsed = key && parseValue(key, raw, true);
    return [key, parsed && 'value' in parsed ? parsed.value : raw];
  });
  return resolveSettings(client, Object.fromEntries(given)).values;
}

export function ScenarioControls({ task, onChange, actions }: ViewProps<ScenarioContent>): JSX.Element {
  const client = String(task.file.client ?? 'java').toLowerCase() as Client;
  const values = useMemo(() => valuesIn(task.file, client), [task.file, client]);
  const newProtocol = values['group.protocol'] === 'consumer';
  const keys: Key[] = [
    ...(newProtocol
      ? (['group.consumer.session.timeout.ms', 'group.consumer.heartbeat.interval.ms'] as const)
      : (['session.timeout.ms', 'heartbeat.interval.ms'] as const)),
    'max.poll.interval.ms',
    ...(client === 'java' ? (['max.poll.records'] as const) : []),
  ];
  const set = (key: Key, value: unknown): void =>
    onChange({ ...task, sideBySide: undefined, file: rewriteScenario(task.file, { [key]: value }) });
  const strategy = [values[STRATEGY]]
    .flat()
    .map((name) => findBuiltIn(String(name))?.name ?? name)
    .join();
  const strategies = [...new Set([strategy, ...BUILT_IN.map(({ name }) => name)])];

  if (task.recorded)
    return (
      <p class="muted">
        This run used a custom assignor. Its code is not in this page, so the run cannot be repeated here.
      </p>
    );
  return (
    <section class="panel controls" aria-label="Change the settings">
      {keys.map((key) => (
        <label key={key}>
          {nameIn(client, key)}
          <input
            type="number"
            min={1}
            required
            value={String(values[key])}
            onInput={({ currentTarget }) => currentTarget.validity.valid && set(key, currentTarget.valueAsNumber)}
          />
        </label>
      ))}
      {!newProtocol && (
        <label>
          Strategy
          <select value={strategy} onChange={({ currentTarget }) => set(STRATEGY, currentTarget.value)}>
            {strategies.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      )}
      {actions}
    </section>
  );
}
