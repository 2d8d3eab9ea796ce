const LOOK_MS = 250;
const TICK_MS = 10;

/**
 * Members with a partition each, played apart from the product. One takes up to `batch` records, handles `speed` a second,
 * and commits after a batch once `everyMs` has passed.
 */
export function windowOf(
  members,
  {
    seconds = 30,
    fromSecond = 0,
    hostOf = () => '/10.0.0.1',
    state = () => 'Stable',
    ids = () => members.map((_, at) => `m${at}`),
  } = {},
) {
  const states = members.map(({ backlog = 0, phaseMs = 0 }) => ({
    end: 100 + backlog,
    at: 100,
    until: 100,
    commit: 100,
    commitMs: -phaseMs,
  }));
  const looks = [];
  for (let ms = 0; ms <= 1000 * (fromSecond + seconds); ms += TICK_MS) {
    for (const [
      at,
      { rate = 0, speed = 1e6, batch = 1, everyMs = 0, hangsAtMs = Infinity, burst },
    ] of members.entries()) {
      const own = states[at];
      own.end += (rate * TICK_MS) / 1000 + (burst?.atMs === ms ? burst.records : 0);
      for (let work = ms < hangsAtMs ? (speed * TICK_MS) / 1000 : 0; work > 0; ) {
        if (own.at >= own.until) {
          if (ms - own.commitMs >= everyMs) Object.assign(own, { commit: own.until, commitMs: ms });
          own.until = Math.min(Math.floor(own.end), own.until + batch);
        }
        const done = Math.min(work, own.until - own.at);
        [own.at, work] = done === work ? [own.at + done, 0] : [own.until, done > 0 ? work - done : 0];
      }
    }
    if (ms % LOOK_MS !== 0 || ms < 1000 * fromSecond) continue;
    const offsets = (of) => new Map([['t', new Map(states.map((own, at) => [at, Math.floor(of(own))]))]]);
    const seen = {
      state: state(ms),
      settled: /Stable|Empty/.test(state(ms)),
      strategy: 'range',
      members: ids(ms).flatMap((id, at) =>
        id ? { id, host: hostOf(id), topics: ['t'], owned: new Map([['t', [at]]]), epoch: 1 } : [],
      ),
    };
    looks.push({ atMs: ms, seen, ends: offsets(({ end }) => end), commits: offsets(({ commit }) => commit) });
  }
  const settled = looks.findLast(({ seen }) => seen.settled && seen.members.length > 0)?.seen.members ?? [];
  const group = {
    topics: { t: members.length },
    members: settled.map(({ id, owned }) => ({ id, owned: Object.fromEntries(owned) })),
    produce: { t: members.map(({ rate = 0 }) => rate) },
  };
  return {
    id: 'g',
    sampleMs: 1000 * seconds,
    looks,
    snapshot: { name: 'g', group, notes: [], client: 'java', sampleMs: 1000 * seconds },
  };
}
