import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { findChromium } from '../../harness/toolchain.ts';
import { advise } from '../../src/advice/advise.ts';
import { diagnose } from '../../src/diagnose/doctor/doctor.ts';
import { Monitor } from '../../src/diagnose/monitor/monitor.ts';
import { gapsIn } from '../../src/library/gaps.ts';
import { htmlDocument } from '../../src/report/html/document.ts';
import { showDiagnosis } from '../../src/report/terminal/diagnosis.ts';
import { InputReader } from '../../src/sources/input-reader.ts';
import { useChromium } from '../support/page.ts';
import { windowOf } from '../support/window.ts';

const HOSTILE = '</script><img src=x onerror=alert(1)>';
const BUSY = { rate: 10, speed: 100, everyMs: 1000 };
const [HOT, CALM] = diagnose({
  ...new InputReader().finish(),
  timelines: [windowOf([BUSY], { id: 'calm' }), windowOf([BUSY, { ...BUSY, rate: 300 }, BUSY], { id: 'hot' })],
}).groups;
const [UNREAD] = new Monitor({ intervalMs: 1000, timeoutMs: 1000 }, 0).diagnosisAt(0).findings;

const hot = (group, cluster, labels) => ({ ...HOT, group, cluster, labels });
const calm = (group, cluster, labels) => ({ ...CALM, group, cluster, labels });
const unread = (group, cluster) => ({ group, cluster, status: 'unknown', findings: [UNREAD], rebalances: [] });
const of = (groups, ...findings) => ({ groups, findings });
const gaps = (listed, missing) => gapsIn(undefined, listed, missing).map((problem) => advise(problem, []));

const FLEET = of(
  [hot('orders', 'prod', { team: 'payments' }), calm('orders', 'test', { team: HOSTILE }), calm('mail', 'prod', {})],
  { ...UNREAD, cluster: 'asia' },
);

test('the terminal names the cluster of each group and of a finding about a cluster', () => {
  const text = showDiagnosis(FLEET).join('\n');
  expect(text).toMatch(/orders +prod +falling-behind.*\norders +test +ok/);
  expect(text).toMatch(/orders in prod: falling-behind.*\nLabels: team=payments/);
  expect(text).toContain('Cluster asia: The cluster could not be read');
});

describe.runIf(inject('tools').chromium)('a saved page', () => {
  const { show } = useChromium();

  test('tells apart the groups of one id', async () => {
    const { page } = await show({ kind: 'diagnosis', diagnosis: FLEET });
    await page.getByRole('button', { name: 'orders in test' }).click();
    await page.getByRole('heading', { name: 'orders in test ok' }).waitFor();
  });
});

describe.runIf(inject('tools').chromium)("monitor's page", () => {
  let browser = null;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser.close());

  /** Serves the page under a prefix, as a proxy does. */
  async function visit(first, { path = '/', width = 1280, intervalMs = 400 } = {}) {
    const [script, style] = ['js', 'css'].map((kind) => readFileSync(`dist/page.${kind}`, 'utf8'));
    let [diagnosis, reply, asked] = [first, undefined, 0];
    const server = createServer(({ url }, response) => {
      if (url !== '/kafka/status') {
        response.writeHead(200, { 'content-type': 'text/html' });
        return response.end(htmlDocument({ kind: 'monitor', diagnosis, intervalMs }, script, style));
      }
      const [status, body, headers] = reply ?? [200, JSON.stringify(diagnosis)];
      asked++;
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const page = await browser.newPage({ viewport: { width, height: 740 } });
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(dialog.message()));
    onTestFinished(async () => {
      await page.close();
      server.close();
      expect(faults).toEqual([]);
    });
    await page.goto(`http://127.0.0.1:${server.address().port}/kafka${path}`);
    /** The page asks again only once it has taken an answer. */
    const taken = () => expect.poll(() => asked, { timeout: 30_000 }).toBeGreaterThan(asked + 1);
    return {
      page,
      serve(next) {
        [diagnosis, reply] = [next, undefined];
        return taken();
      },
      answer(...next) {
        reply = next;
        return taken();
      },
      shows: (title) => expect.poll(() => page.locator('h2').first().innerText(), { timeout: 30_000 }).toBe(title),
      choose: (name) => page.getByRole('button', { name, exact: true }).click(),
      search: page.getByLabel('Find a group'),
      text: () => page.locator('main').innerText(),
      query: () => new URL(page.url()).search,
      names: () => page.locator('.overview td:first-child').allInnerTexts(),
    };
  }

  test.each(['clicked', 'only found'])('a group that was %s stays when it recovers, and over a reload', async (how) => {
    const { page, serve, shows, choose, search, names } = await visit(of([calm('a'), hot('b'), hot('c')]));
    await search.fill('falling-behind');
    if (how === 'clicked') await choose('b');
    await serve(of([hot('c'), calm('a'), calm('b')]));
    expect(await names()).toEqual(['c']);
    await shows('b ok');
    await serve(of([calm('a'), calm('b'), calm('c')]));
    await shows('b ok');
    await page.reload();
    await shows('b ok');
  });

  test('each group has its URL, and Back and Forward step over what a search passed', async () => {
    const odd = 'a b&c=ü+#/%';
    const groups = [hot('x', 'eu 1'), calm(odd, 'eu 1'), calm('mail', 'us'), calm('maps', 'us')];
    const { page, shows, choose, search, query } = await visit(of(groups), { path: '' });
    await choose(`${odd} in eu 1`);
    expect(query()).toBe('?group=a+b%26c%3D%C3%BC%2B%23%2F%25&cluster=eu+1');
    await choose(`${odd} in eu 1`);
    await search.pressSequentially('maps', { delay: 50 });
    await shows('maps in us ok');
    await search.fill('nothing');
    await page.goBack();
    await shows(`${odd} in eu 1 ok`);
    await page.goBack();
    await shows('x in eu 1 falling-behind');
    await page.goForward();
    await page.reload();
    await shows(`${odd} in eu 1 ok`);
  });

  test('a group is called deleted only once its cluster has been read in full', async () => {
    const { page, serve, shows, text, names } = await visit(of([hot('a'), calm('b')]), { path: '?group=b' });
    await serve(of([unread('a'), unread('b')], UNREAD));
    await shows('b unknown');
    expect(await page.getByRole('alert').innerText()).toContain('The cluster cannot be read');
    expect(await text()).not.toContain('Updated');
    await serve(of([], UNREAD));
    await shows('b');
    expect(await text()).not.toMatch(/deleted|Updated/);
    await serve(of([hot('a')], ...gaps({ gaps: ['broker 2 does not answer'] })));
    expect(await text()).not.toContain('deleted');
    await serve(of([hot('a')]));
    await shows('b');
    expect([await text(), await names()]).toEqual([expect.stringContaining('has been deleted'), ['a']]);
    await serve(of([], ...gaps({}, ['b'])));
    expect(await text()).toMatch(/Updated.*has been deleted/s);
    await serve(of([hot('a'), calm('b')]));
    await shows('b ok');
  });

  test.each([
    ['?group=mail', 'mail in prod ok', 'Watched for'],
    ['?group=orders', 'orders', 'Several clusters have a group with this id'],
    ['?group=mail&cluster=test', 'mail in test', 'There is no such group'],
    ['?group=mail&cluster=asia', 'mail in asia', 'until its cluster can be read'],
    [`?${new URLSearchParams({ group: HOSTILE, cluster: 'prod' })}`, `${HOSTILE} in prod`, 'There is no such group'],
  ])('the link %s shows %j', async (query, title, words) => {
    const { shows, text } = await visit(FLEET, { path: `/${query}` });
    await shows(title);
    expect(await text()).toContain(words);
  });

  test("a proxy's answer makes the figures old, until monitor answers again", async () => {
    const { page, serve, answer, shows } = await visit(of([calm('a')]));
    for (const [words, ...reply] of [
      [/HTTP 401.*login may have expired/, 401, '{"error":"unauthorized"}'],
      [/not monitor's status/, 200, '{"error":"log in"}'],
      [/HTTP 502/, 502, JSON.stringify(of([]))],
      [/not monitor's status/, 200, '{"groups":["admins"],"findings":[]}'],
      [/redirected.*login/, 302, '', { location: '/login' }],
      [/not monitor's status/, 200, 'null'],
      [/not monitor's status/, 200, '<h1>Log in</h1>'],
    ]) {
      await answer(...reply);
      expect(await page.getByRole('alert').innerText()).toMatch(words);
      await shows('a unknown');
      expect(await page.locator('#result.stale').count()).toBe(1);
    }
    await serve(of([calm('a')]));
    await shows('a ok');
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test('clusters and labels are shown as text, and can be searched', async () => {
    const { page, search, names, text } = await visit(FLEET);
    expect(await page.getByRole('alert').innerText()).toMatch(/^Cluster asia cannot be read/);
    expect(await text()).toContain('The other groups are from');
    expect(await text()).toContain('Cluster asia: The cluster could not be read');
    for (const [query, ...found] of [
      ['test', `orders in test team=${HOSTILE}`],
      ['payments', 'orders in prod team=payments'],
      ['prod ok', 'mail in prod'],
      ['team=payments', 'orders in prod team=payments'],
    ]) {
      await search.fill(query);
      await expect.poll(names).toEqual(found);
    }
    expect(await page.locator('img').count()).toBe(0);
  });

  test.each([
    [360, '.pill'],
    [1280, '.pill, td.number'],
  ])('at %i px, a long name leaves %s in sight', async (width, selector) => {
    const long = 'com.example.payments.settlement_'.repeat(6);
    const members = HOT.window.members.map((each) => ({ ...each, clientId: long }));
    const late = {
      ...hot(long, 'production_eu_west_1', { team: long }),
      window: { ...HOT.window, members, lagMs: 319_000 },
    };
    const { page } = await visit(of([late, ...FLEET.groups]), { width });
    await page.getByRole('cell', { name: '5m19s' }).waitFor();
    const rights = await page
      .locator(selector)
      .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().right));
    const edge = await page.locator('.overview').evaluate((table) => table.getBoundingClientRect().right);
    expect(Math.max(...rights)).toBeLessThanOrEqual(edge + 1);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  });

  test('of 3,000 groups, a page of rows is drawn, and any can be found', async () => {
    const groups = Array.from({ length: 3000 }, (_, at) =>
      calm(`g-${at % 1000}`, `c${Math.floor(at / 1000)}`, { team: `t${at % 40}` }),
    );
    const { search, names, shows, query } = await visit(of(groups), { intervalMs: 10_000 });
    await shows('g-0 in c0 ok');
    expect(await names()).toHaveLength(50);
    await search.fill('g-999 c2');
    await shows('g-999 in c2 ok');
    expect(query()).toBe('?group=g-999&cluster=c2');
  });
});
