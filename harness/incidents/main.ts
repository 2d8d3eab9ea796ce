import { monitorOn } from './monitored.ts';
import { playStates } from './play.ts';
import { loadRecording, saveRecording } from './recording.ts';
import { VERDICT_SECOND } from './state.ts';
import { alarmsIn, doctorOn, markOf, STATES } from './verdicts.ts';

if (!process.argv.includes('--replay')) {
  const onStart = (bootstrap: string): void =>
    console.error(`${STATES.length} groups run on ${bootstrap}. doctor looks at them in ${VERDICT_SECOND} s.`);
  saveRecording(await playStates(STATES, onStart));
}
const { doctor, monitor, startedMs } = loadRecording();
const rows = STATES.map((state) => {
  const [withHistory, without] = [doctor.withHistory, doctor.withoutHistory].map((recorded) => {
    const diagnosis = doctorOn(recorded, state.id, false);
    return `${markOf(state, diagnosis)}: ${[diagnosis.status, ...alarmsIn(diagnosis)].join(' ')}`;
  });
  return { group: state.id, withHistory, without };
});
console.table(rows);

console.log("What monitor opened (+), changed (~) and closed (-), in seconds from the incident's start:");
for (const { id, onset = 0 } of STATES) {
  const [withHistory, without] = [monitor.withHistory, monitor.withoutHistory].map((recorded) =>
    monitorOn(recorded, id)
      .map(
        ({ at, event, finding: { severity, code } }) =>
          `${event === 'closed' ? '-' : `${event === 'opened' ? '+' : '~'}${severity} `}${code} ${Math.round((Date.parse(at) - startedMs) / 1000 - onset)}`,
      )
      .join(', '),
  );
  if (withHistory || without) console.log(`${id}\n  with history: ${withHistory}\n  without:      ${without}`);
}
if (rows.some(({ withHistory, without }) => !withHistory.startsWith('right') || without.startsWith('wrong')))
  process.exitCode = 1;
