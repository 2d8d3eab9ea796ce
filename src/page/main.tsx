import type { JSX } from 'preact';
import type { Content } from '../report/html/content.ts';
import { compute } from './compute.ts';
import { DiagnosisView } from './diagnosis-view.tsx';
import { ExplanationView } from './explanation-view.tsx';
import { GroupView } from './group-view.tsx';
import { MonitorView } from './monitor/monitor-view.tsx';
import { ScenarioView } from './scenario-view.tsx';
import { Frame, start } from './start.tsx';
import { TuningView } from './tuning-view.tsx';

function viewOf(content: Exclude<Content, { kind: 'playground' }>): [title: string, view: JSX.Element] {
  switch (content.kind) {
    case 'group':
      return ['Assignments', <GroupView content={content} />];
    case 'scenario':
      return ['Timeline', <ScenarioView content={content} />];
    case 'explanation':
      return ['Rebalances in the logs', <ExplanationView explanation={content.explanation} />];
    case 'tuning':
      return ['Members and settings', <TuningView tuning={content.tuning} />];
    case 'monitor':
      return ['Consumer groups', <MonitorView first={content.diagnosis} intervalMs={content.intervalMs} />];
    case 'diagnosis':
      return [
        'Diagnosis',
        <div id="result" aria-busy={false}>
          <DiagnosisView diagnosis={content.diagnosis} />
        </div>,
      ];
  }
}

start((content: Parameters<typeof viewOf>[0]) => {
  const [title, view] = viewOf(content);
  return <Frame title={title}>{view}</Frame>;
}, compute);
