// Findings for a CI system: SARIF 2.1.0, and GitHub's workflow commands.

import { advise } from '../advice/advise.ts';
import { about, type Evidence, type Finding, gravestFirst } from '../advice/finding.ts';
import { act } from '../advice/remedy.ts';
import { groupBy } from '../algorithms/group-by.ts';
import type { Check } from '../diagnose/settings/check.ts';
import { printable } from '../text/words.ts';
import { notRead } from './consumers.ts';

/** A file's path from the root of its repository, with forward slashes. Undefined for standard input. */
export type PathOf = (file: string) => string | undefined;

const LEVELS = {
  error: { sarif: 'error', github: 'error' },
  warning: { sarif: 'warning', github: 'warning' },
  info: { sarif: 'note', github: 'notice' },
};

/** The reason for exit status 2, which a CI system shows as a failure. One about a whole file or folder is put at its start. */
const asFailure = (finding: Finding): Finding => ({
  ...finding,
  severity: 'error',
  evidence: finding.evidence?.length ? finding.evidence : [{ file: finding.subject.name ?? '.', line: 1 }],
});

/** A CI system shows no summary, so what was not checked must stand out among the findings. */
export function findingsForCi({ findings, unread, doubts }: Check & { doubts: Pick<Finding, 'code'>[] }): Finding[] {
  const inDoubt = new Set(doubts.map(({ code }) => code));
  const skipped = [...groupBy(unread, ({ consumer, file }) => `${consumer}\n${file}`).values()].map((own) =>
    advise(
      {
        code: 'placeholder',
        severity: 'warning',
        subject: about('setting', own[0].setting),
        message: `In ${own[0].consumer}: ${notRead(own)}`,
        remedies: [act('Check a copy that has the real values.')],
        evidence: [...new Map(own.map(({ file, line }) => [line, { file, line }])).values()],
      },
      [],
    ),
  );
  return gravestFirst([
    ...findings.map((each) => (each.consumer === null && inDoubt.has(each.code) ? asFailure(each) : each)),
    ...skipped,
  ]);
}

const textOf = ({ message, fix }: Finding): string =>
  [printable(message), ...(fix ? `Fix: ${fix}`.split('\n').map(printable) : [])].join('\n');

function placesOf({ evidence = [] }: Finding, pathOf: PathOf): Evidence[] {
  return evidence.flatMap(({ file, line }) => {
    const path = pathOf(file);
    return path === undefined ? [] : { file: path, line };
  });
}

export function toSarif(findings: Finding[], pathOf: PathOf, version: string): object {
  const codes = [...new Set(findings.map(({ code }) => code))].sort();
  const rules = codes.map((id) => ({
    id,
    shortDescription: { text: `Kafka consumer settings: ${id}` },
    help: { text: `docs/check.md in the package kafka-rebalance says when ${id} is reported.` },
  }));
  const results = findings.map((finding) => {
    const [first, ...others] = placesOf(finding, pathOf).map(({ file, line }) => ({
      physicalLocation: {
        artifactLocation: { uri: file.split('/').map(encodeURIComponent).join('/') },
        region: { startLine: line },
      },
    }));
    return {
      ruleId: finding.code,
      ruleIndex: codes.indexOf(finding.code),
      level: LEVELS[finding.severity].sarif,
      // In SARIF, braces mark a placeholder and square brackets a link.
      message: { text: textOf(finding).replace(/[{}]/g, '$&$&').replace(/[[\]]/g, '\\$&') },
      locations: first ? [first] : [],
      ...(others.length > 0 && { relatedLocations: others.map((each, id) => ({ id, ...each })) }),
    };
  });
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'kafka-rebalance', version, rules } }, results }],
  };
}

export function toGitHub(findings: Finding[], pathOf: PathOf): string[] {
  return findings.map((finding) => {
    const [at] = placesOf(finding, pathOf);
    const place = at ? `file=${at.file.replace(/[%:,\p{Cc}]/gu, encodeURIComponent)},line=${at.line},` : '';
    const text = textOf(finding).replace(/[%\n]/g, encodeURIComponent);
    return `::${LEVELS[finding.severity].github} ${place}title=${finding.code}::${text}`;
  });
}
