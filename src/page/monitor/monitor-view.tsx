import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Diagnosis } from '../../diagnose/doctor/doctor.ts';
import { type GroupName, timeOf } from '../../report/flow.ts';
import { listSome } from '../../text/words.ts';
import { GroupsView } from '../diagnosis-view.tsx';
import { Absence } from './absence.tsx';
import { fetchStatus } from './fetch-status.ts';
import { unreadClusters } from './unread.ts';
import { useAddress } from './use-address.ts';

interface Latest {
  diagnosis: Diagnosis;
  /** When the diagnosis came. */
  at: string;
  /** Why the last request brought none. */
  fault?: string;
}

function useLatest(first: Diagnosis, intervalMs: number): Latest {
  const [latest, setLatest] = useState<Latest>({ diagnosis: first, at: new Date().toISOString() });
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout>;
    const refresh = async (): Promise<void> => {
      const answer = await fetchStatus(3 * intervalMs);
      setLatest((before) =>
        typeof answer === 'string' ? { ...before, fault: answer } : { diagnosis: answer, at: new Date().toISOString() },
      );
      timer = setTimeout(refresh, intervalMs);
    };
    timer = setTimeout(refresh, intervalMs);
    return () => clearTimeout(timer);
  }, [intervalMs]);
  return latest;
}

/** The time of a refresh stays out of the alert, which a screen reader would otherwise repeat at each one. */
function Freshness({ diagnosis, at, fault }: Latest): JSX.Element {
  const time = timeOf(at, new Date().toISOString());
  if (fault) return <Alert text={`${fault} The figures below are from ${time}.`} />;
  const unread = unreadClusters(diagnosis);
  if (unread.length === 0) return <p class="muted">Updated at {time}.</p>;
  const names = unread.filter((name) => name !== undefined);
  const [noun, whose] = names.length > 1 ? ['Clusters', 'their'] : ['Cluster', 'its'];
  const which = names.length === 0 ? 'The cluster' : `${noun} ${listSome(names)}`;
  return (
    <>
      <Alert text={`${which} cannot be read, so the state of ${whose} groups is not known.`} />
      {diagnosis.groups.some(({ cluster }) => !unread.includes(cluster)) && (
        <p class="muted">The other groups are from {time}.</p>
      )}
    </>
  );
}

const Alert = ({ text }: { text: string }): JSX.Element => (
  <p class="fault" role="alert">
    {text}
  </p>
);

/** doctor's view with data that is fetched anew. The view stays mounted, so the reader's group, search and scroll position stay. */
export function MonitorView({ first, intervalMs }: { first: Diagnosis; intervalMs: number }): JSX.Element {
  const latest = useLatest(first, intervalMs);
  const { diagnosis, fault } = latest;
  const groups = fault ? diagnosis.groups.map((each) => ({ ...each, status: 'unknown' as const })) : diagnosis.groups;
  const [address, goTo] = useAddress();
  // Without a group in the URL, the first stays in view when a refresh changes the order.
  const opening = useRef<GroupName>();
  opening.current ??= groups.at(0);
  const name = address.name ?? opening.current;
  const named = groups.filter(
    ({ group, cluster }) => group === name?.group && (name.cluster === undefined || cluster === name.cluster),
  );
  const shown = named.length === 1 ? named[0] : undefined;
  const lastShown = useRef<GroupName>();
  if (shown) lastShown.current = name;
  return (
    <>
      <Freshness {...latest} />
      <div id="result" class={fault ? 'stale' : undefined} aria-busy={false}>
        <GroupsView
          diagnosis={{ ...diagnosis, groups }}
          shown={shown}
          visit={address}
          onChoose={goTo}
          absence={
            name && (
              <Absence
                name={name}
                diagnosis={diagnosis}
                namesakes={named}
                wasShown={lastShown.current === name}
                onChoose={goTo}
              />
            )
          }
        />
      </div>
    </>
  );
}
