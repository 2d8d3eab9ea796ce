import { describe, inject, test } from 'vitest';
import { until } from '../../harness/until.ts';
import { MOST_QUEUED, Notifier } from '../../src/monitor/notify/notifier.ts';
import { startAlertmanager, startHook } from '../support/receivers.ts';

const FROM = '2020-01-01T00:00:00.000Z';

const eventOf = (event, severity = 'error', more = {}) => ({
  at: new Date().toISOString(),
  event,
  incident: 'one',
  group: 'billing',
  cluster: 'prod',
  labels: { team: 'payments' },
  finding: { code: 'stalled', severity, message: 'It hangs.', fix: 'Restart it.', from: FROM },
  ...more,
});

function notifierFor(url, receiver = {}, told = [], open = told) {
  const troubles = [];
  const hooks = { onQueueChange() {}, onTrouble: (why) => troubles.push(why) };
  const notifier = new Notifier(
    { url: new URL(url), format: 'json', labels: {}, severity: 'warning', ...receiver },
    hooks,
  );
  notifier.start({ undelivered: [], open: told }, open);
  const deliver = (...events) => {
    notifier.tell(events);
    return notifier.drained();
  };
  return Object.assign(notifier, { troubles, deliver });
}

describe('a receiver', { concurrent: true }, () => {
  test('gets events in order after failures, and no sooner than it has asked', async (context) => {
    const hook = await startHook(context, (count) => [[429, { 'retry-after': '2' }], 503][count - 1] ?? 200);
    const [notifier, events] = [notifierFor(hook.url), [eventOf('opened'), eventOf('closed')]];
    await notifier.deliver(...events);
    context.expect(hook.taken).toEqual(events);
    context.expect(hook.requests[1].atMs - hook.requests[0].atMs).toBeGreaterThan(1900);
    context
      .expect(notifier)
      .toMatchObject({ failures: 2, dropped: 0, troubles: ['status 429', 'status 503', undefined] });
  });

  test('is not held up by an event that it refuses for good, or has failed on for hours', async (context) => {
    const hook = await startHook(context, (count) => [400, 500][count - 1] ?? 200);
    const notifier = notifierFor(hook.url);
    await notifier.deliver(eventOf('opened'), eventOf('changed', 'error', { at: FROM }), eventOf('closed'));
    context.expect([hook.taken, notifier.dropped]).toMatchObject([[{ event: 'closed' }], 2]);
  });

  test('that hangs has only the newest events queued', async (context) => {
    const notifier = notifierFor((await startHook(context, () => undefined)).url);
    for (let at = 0; at < MOST_QUEUED + 5; at++) notifier.tell([eventOf('opened', 'error', { incident: at })]);
    context.expect([notifier.queue.length, notifier.queue[0].incident, notifier.dropped]).toEqual([MOST_QUEUED, 5, 5]);
  });

  test('gets the login of its URL, and cannot send the alert elsewhere', async (context) => {
    const other = await startHook(context);
    const hook = await startHook(context, (count) => (count === 1 ? [307, { location: other.url }] : 200));
    await notifierFor(hook.url.replace('//', '//me:p%40ss@')).deliver(eventOf('opened'));
    context.expect(atob(hook.requests[0].headers.authorization.slice('Basic '.length))).toBe('me:p@ss');
    context.expect([hook.taken.length, other.requests]).toEqual([1, []]);
  });

  test("of a team's errors hears how each ends, and nothing else", async (context) => {
    const hook = await startHook(context);
    const wanted = [eventOf('changed'), eventOf('changed', 'warning'), eventOf('closed', 'warning')];
    const others = [
      eventOf('opened', 'warning'),
      eventOf('opened', 'error', { labels: {} }),
      eventOf('opened', 'error', { cluster: 'test' }),
    ];
    await notifierFor(hook.url, { severity: 'error', labels: { team: 'payments', cluster: 'prod' } }).deliver(
      ...others,
      ...wanted,
    );
    context.expect(hook.taken).toEqual(wanted);
  });

  test('hears of the end of what is no longer its own after a restart, and of what now is', async (context) => {
    const hook = await startHook(context);
    const owned = (incident, team) => eventOf('opened', 'error', { incident, labels: { team } });
    const told = [owned('same', 'pay-eu'), owned('given', 'pay-eu'), owned('removed', 'pay-eu')];
    const open = [owned('same', 'pay-eu'), owned('given', 'other'), owned('taken', 'pay-us')];
    await notifierFor(hook.url, { labels: { team: 'pay-*' } }, told, open).drained();
    context.expect(hook.taken.map(({ event, incident, unresolved }) => [event, incident, unresolved])).toEqual([
      ['closed', 'given', true],
      ['closed', 'removed', true],
      ['opened', 'taken', undefined],
    ]);
  });

  test('in Slack gets the cause, the fix and the link, with a name that stays text', async (context) => {
    const hook = await startHook(context);
    await notifierFor(hook.url, { format: 'slack' }).deliver(
      eventOf('opened', 'error', { group: '<!channel>', url: 'https://page.example/?group=a&cluster=b' }),
    );
    context.expect(hook.taken).toMatchObject([
      {
        text: 'Error: stalled in group &lt;!channel&gt; on prod.\nIt hangs.\nFix: Restart it.\nhttps://page.example/?group=a&amp;cluster=b',
        mrkdwn: false,
      },
    ]);
  });
});

describe.runIf(inject('tools').alertmanager)('a real Alertmanager', { concurrent: true }, () => {
  test('has one alert for an incident as it opens and changes, and none once it closes', async (context) => {
    const { expect } = context;
    const { url, firing } = await startAlertmanager(context);
    const notifier = notifierFor(url, { format: 'alertmanager' });
    await notifier.deliver(eventOf('opened', 'warning'));
    expect(await firing()).toMatchObject([
      {
        labels: { cluster: 'prod', group: 'billing', team: 'payments', code: 'stalled', severity: 'warning' },
        annotations: { description: 'It hangs.', fix: 'Restart it.', incident: 'one' },
        startsAt: FROM,
      },
    ]);
    await notifier.deliver(eventOf('changed', 'error', { was: { code: 'stalled', severity: 'warning' } }));
    expect(await firing()).toMatchObject([{ labels: { severity: 'error' }, startsAt: FROM }]);
    // By a clock that is ahead of Alertmanager's.
    await notifier.deliver(eventOf('closed', 'error', { at: new Date(Date.now() + 10_000).toISOString() }));
    expect([await firing(), notifier.failures]).toEqual([[], 0]);
  });

  test('is told again of what is open, also of a cluster, at its full address', async (context) => {
    const { url, firing } = await startAlertmanager(context);
    notifierFor(`${url}/api/v2/alerts`, { format: 'alertmanager' }, [
      eventOf('opened', 'warning', { group: null, labels: undefined }),
    ]);
    const { annotations } = await until(async () => (await firing())[0], 'the alert');
    context.expect(annotations.summary).toBe('stalled in cluster prod');
  });
});
