import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { CONSUMER_TITLES } from '../report/consumers.ts';
import { DiagnosisView } from './diagnosis-view.tsx';
import { Findings } from './findings.tsx';
import type { FileResult, FileTask } from './judge-file.ts';
import { useKept } from './kept.ts';
import { Field, Pending, Table } from './parts.tsx';
import { CommandOffer } from './same-command.tsx';
import { useResult } from './use-result.ts';
import { useSettled } from './use-settled.ts';

export function FileView({ content }: { content: Omit<FileTask, 'processing'> }): JSX.Element {
  const [typed, setTyped] = useKept('time per record', '', true);
  const [processing, isTyping] = useSettled(typed, true);
  const outcome = useResult<FileResult>(useMemo(() => ({ ...content, processing }), [content, processing]));
  const { result } = outcome;
  return (
    <>
      <section class="panel controls">
        <Field label="Time per record, such as 800ms" value={typed} onInput={setTyped} />
      </section>
      <div class="changes">{result && <CommandOffer {...result.command} />}</div>
      <Pending outcome={outcome} isTyping={isTyping}>
        {result && 'diagnosis' in result && <DiagnosisView diagnosis={result.diagnosis} />}
        {result && 'consumers' in result && (
          <>
            {result.consumers.length > 0 && (
              <Table name="Consumers" titles={CONSUMER_TITLES} rows={result.consumers} cells={(row) => row} />
            )}
            <p>{result.verdict}</p>
            <Findings findings={result.findings} whenNone="" />
          </>
        )}
      </Pending>
    </>
  );
}
