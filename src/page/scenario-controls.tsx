import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { BUILT_IN, findBuiltIn } from '../assignors/strategies.ts';
import { profileOf } from '../profiles/clients.ts';
import type { Key } from '../profiles/keys.ts';
import { STRATEGY } from '../profiles/keys.ts';
import type { Client } from '../profiles/profile.ts';
import type { Settings } from '../profiles/settings.ts';
import { defaultSettings, keyInAnyClient, nameOf, usesNewProtocol, withValues } from '../profiles/settings.ts';
import type { ScenarioContent } from '../report/html/content.ts';
import { takesEffect } from '../scenario/config.ts';
import { override } from '../scenario/override.ts';
import type { Scenario } from '../scenario/scenario.ts';
import { parseDuration } from '../text/duration.ts';
import type { ViewProps } from './view-props.ts';

/** Shows what is typed even where it is not valid, so that the field stays editable. */
function settingsIn({ client = 'java', config = {} }: Scenario): Settings {
  const profile = profileOf(client.toLowerCase() as Client);
  const entries = Object.entries(config).flatMap(([name, raw]) => {
    const key = keyInAnyClient(name);
    const value = key?.endsWith('.ms')
      ? (parseDuration(String(raw)) ?? raw)
      : key === 'group.protocol'
        ? String(raw).toLowerCase()
        : raw;
    return key && takesEffect({ name, key }, profile) ? [[key, value]] : [];
  });
  return withValues(defaultSettings(profile), Object.fromEntries(entries));
}

export function ScenarioControls({ task, onChange, actions }: ViewProps<ScenarioContent>): JSX.Element {
  const settings = useMemo(() => settingsIn(task.file), [task.file]);
  const { profile, values } = settings;
  const newProtocol = usesNewProtocol(settings);
  const keys: Key[] = [
    ...(newProtocol
      ? (['group.consumer.session.timeout.ms', 'group.consumer.heartbeat.interval.ms'] as const)
      : (['session.timeout.ms', 'heartbeat.interval.ms'] as const)),
    'max.poll.interval.ms',
    ...(profile.settings['max.poll.records'] ? (['max.poll.records'] as const) : []),
  ];
  const set = (key: Key, value: unknown): void =>
    onChange({ ...task, sideBySide: undefined, file: override(task.file, { set: { [key]: value } }) });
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
          {nameOf(settings, key)}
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
