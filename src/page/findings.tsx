import { type ComponentChildren, Fragment, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import type { Evidence, Finding } from '../advice/finding.ts';
import type { FurtherInput } from '../advice/remedy.ts';
import { piecesOf } from '../report/fix.ts';
import { InPlayground, LineLink, Lines, useGrowing } from './parts.tsx';

const SIGNS = { error: '✕', warning: '▲', info: '●' };

/** The playground has fields where the command line has options. */
const IN_PLAYGROUND: Record<FurtherInput, string> = {
  processing: 'Fill in "Time per record" above, to have the settings checked against it.',
  'live-group': 'To see whether the group keeps up now, run kafka-rebalance doctor against the cluster.',
  'fewer-lines': "Paste a shorter part of the log, or only one group's lines.",
  client: "To get the fix in the client's own terms, run kafka-rebalance with --client.",
  comparison: 'The table below shows what each strategy would give.',
};

export function EvidenceLine({ file, line }: Evidence): ComponentChildren {
  return useContext(InPlayground) ? <LineLink line={line} /> : `${file}:${line}`;
}

const fixInPlayground = ({ fix, remedies }: Finding): string =>
  remedies.reduce(
    (all, { remedy, text }) =>
      remedy.kind === 'act' && remedy.asksFor ? all.replace(text, IN_PLAYGROUND[remedy.asksFor]) : all,
    fix,
  );

interface Props {
  findings: Finding[];
  whenNone: string;
  /** Buttons for a finding's remedies. */
  controls?: (finding: Finding) => ComponentChildren;
}

export function Findings({ findings, whenNone, controls }: Props): JSX.Element {
  const playground = useContext(InPlayground);
  const [shown, more] = useGrowing(findings.length, 'findings');
  if (findings.length === 0) return <p class="muted">{whenNone}</p>;
  return (
    <>
      <ul class="findings">
        {findings.slice(0, shown).map((finding, index) => {
          const { code, severity, message, evidence } = finding;
          const fix = playground ? fixInPlayground(finding) : finding.fix;

          return (
            <li key={index} class={severity}>
              <b>
                {SIGNS[severity]} {severity}
              </b>{' '}
              <code>{code}</code>
              <p>{message}</p>
              {piecesOf({ ...finding, fix }).map(({ text, lines }, at) => (
                <Fragment key={at}>
                  <p>
                    {at === 0 && <b>Fix: </b>}
                    {text}
                  </p>
                  {lines.length > 0 && (
                    <p>
                      <kbd>
                        <Lines lines={lines} />
                      </kbd>
                    </p>
                  )}
                </Fragment>
              ))}
              {evidence && (
                <p class="muted">
                  See{' '}
                  {evidence.map((each, at) => (
                    <Fragment key={at}>
                      {at > 0 && ', '}
                      <EvidenceLine {...each} />
                    </Fragment>
                  ))}
                </p>
              )}
              {controls && <div class="controls">{controls(finding)}</div>}
            </li>
          );
        })}
      </ul>
      {more}
    </>
  );
}
