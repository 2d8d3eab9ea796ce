import { useEffect, useState } from 'preact/hooks';
import type { GroupName } from '../../report/flow.ts';

interface Address {
  name: GroupName | undefined;
}

function readAddress(): Address {
  const query = new URLSearchParams(location.search);
  const group = query.get('group');
  return { name: group === null ? undefined : { group, cluster: query.get('cluster') ?? undefined } };
}

/** The group that the URL names. Alerts link to this form. Each visit gives a new object. */
export function useAddress(): [address: Address, goTo: (name: GroupName, by: 'click' | 'search') => void] {
  const [address, setAddress] = useState(readAddress);
  useEffect(() => {
    const follow = (): void => setAddress(readAddress());
    addEventListener('popstate', follow);
    return () => removeEventListener('popstate', follow);
  }, []);
  const goTo = ({ group, cluster }: GroupName, by: 'click' | 'search'): void => {
    const search = `?${new URLSearchParams({ group: group ?? '', ...(cluster !== undefined && { cluster }) })}`;
    // The groups that pass by while a search is typed share one entry of the history.
    const replaces = search === location.search || (by === 'search' && history.state === 'search');
    history[replaces ? 'replaceState' : 'pushState'](by, '', search);
    setAddress(readAddress());
  };
  return [address, goTo];
}
