import {
  type GroupContent,
  groupContent,
  NO_FILE,
  type ScenarioContent,
  scenarioContent,
} from '../report/html/content.ts';
import { flags } from '../scenario/command-options.ts';
import { planScenario } from '../scenario/plan-scenario.ts';
import { readGroupText, readScenarioText } from '../sources/group-text.ts';
import { type InputKind, kindOfText } from '../sources/input-kind.ts';
import { describedIn } from '../sources/input-reader.ts';
import { type FileTask, NAME } from './judge-file.ts';
import { attempt } from './use-settled.ts';

type EditorContent = GroupContent | ScenarioContent | Omit<FileTask, 'processing'>;

export interface ParsedInput {
  kind: InputKind;
  content?: EditorContent | undefined;
  fault?: string | undefined;
  /** Those of describe output that has several, and the one on show. */
  groups: string[];
  group?: string | undefined;
}

/** `picked` is the group that the user asks for, and `chosen` what they say that the text is. */
export function readInput(text: string, picked: string, chosen: InputKind | undefined): ParsedInput {
  const kind = chosen ?? (text.trim() === '' ? 'group' : kindOfText(text, NAME));
  const described = kind === 'describe' || kind === 'group' ? attempt(() => describedIn(text, NAME)) : {};
  if (kind === 'describe' && described.error) return { kind, fault: described.error, groups: [] };
  const named = described.value?.flatMap(({ name }) => name ?? []) ?? [];
  const groups = named.length > 1 ? named : [];
  const group = groups.includes(picked) ? picked : groups.at(0);
  const { value: content, error: fault } = attempt(() => readAs(kind, text, group));
  return { kind, content, fault, groups, group };
}

function readAs(kind: InputKind, text: string, group: string | undefined): EditorContent {
  if (kind === 'log' || kind === 'settings') return { kind, text };
  if (kind === 'scenario')
    return readScenarioText(text, NAME, (scenario) => {
      planScenario(scenario);
      return scenarioContent(scenario, [NO_FILE]);
    });
  const snapshot = readGroupText(text, NAME, group);
  const inspecting = kind === 'describe' || snapshot.group.members.some(({ owned }) => owned);
  return { ...groupContent(snapshot, [NO_FILE, ...flags({ group })]), inspecting };
}
