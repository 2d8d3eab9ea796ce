import { readFileSync, statSync } from 'node:fs';
import { describe, expect, inject, test } from 'vitest';
import { diagnose } from '../../src/diagnose/doctor/doctor.ts';
import { InputReader } from '../../src/sources/input-reader.ts';
import { cliJson } from '../support/cli.ts';
import { compared, useChromium } from '../support/page.ts';
import { seeds } from '../support/random-group.ts';
import { windowOf } from '../support/window.ts';

const HOSTILE = '</script><img src=x onerror=alert(1)>';
const INCIDENT = ['examples/incident/broker.log', 'examples/incident/application.yml'];
const SLOW = 'examples/scenarios/slow-batch.yaml';

describe.runIf(inject('tools').chromium)('in Chromium', () => {
  const { open, show } = useChromium();

  test('assignments equal --json before and after each kind of change', async () => {
    const { page, strategies, download } = await open(['compare', 'examples/describe.txt']);
    expect(await strategies()).toEqual(await compared(['examples/describe.txt']));

    await page.getByRole('button', { name: 'Add a member' }).press('Enter');
    expect(await strategies()).toEqual(await compared(['examples/describe.txt', '--add', '1']));
    expect(await page.getByRole('article', { name: 'sticky', exact: true }).locator('.moved').count()).toBe(4);

    await page.getByRole('button', { name: 'Remove it' }).click();
    await page.getByLabel('Partitions').fill('9');
    expect(await strategies()).toEqual(
      await compared(['examples/describe.txt', '--add', '1', '--remove', '1710cf53', '--partitions', 'invoices=9']),
    );

    await page.getByLabel('Member', { exact: true }).selectOption({ index: 1 });
    await page.getByRole('checkbox', { name: 'orders' }).press('Space');
    const saved = await download();
    expect((await cliJson(['inspect', '-'], saved)).group.members[0].topics).not.toContain('orders');
    expect(await strategies()).toEqual(await compared(['-'], saved));

    await page.getByRole('button', { name: 'Adopt sticky' }).click();
    expect((await strategies())[2]).toMatchObject({ strategy: 'sticky, at best', moved: 0 });
  });

  test("a custom assignor's results are shown without its code", async () => {
    const custom = ['--strategy', './examples/failover-assignor.js'];
    expect(await (await open(['compare', 'examples/group.yaml', ...custom])).strategies()).toEqual(
      await compared(['examples/group.yaml', ...custom]),
    );
    const { rows } = await open(['simulate', 'examples/scenarios/join.yaml', ...custom]);
    expect((await rows('Owners')).map(([, , load]) => load)).toEqual(['6', '0', '0']);
  });

  test('a timeline equals --json, shows who owned what, and repeats with new settings', async () => {
    const { page, rows, figure, download } = await open(['simulate', SLOW]);
    const run = await cliJson(['simulate', SLOW]);
    expect([await figure('Handled twice'), await figure('Failed commits')]).toEqual([
      run.totals.duplicates,
      run.totals.commitFailures,
    ]);
    expect((await rows('Rebalances')).map(([, cause]) => cause)).toEqual(run.rebalances.map(({ cause }) => cause));
    expect(await page.locator('svg .failure').count()).toBe(run.totals.commitFailures);

    await page.getByRole('slider').fill('60000');
    expect(await rows('Owners')).toEqual([
      ['c1', 'working', '1', 'orders 0'],
      ['c2', 'working', '1', 'orders 1'],
    ]);
    const { width } = await page.getByRole('img').boundingBox();
    await page.getByRole('img').click({ position: { x: 0.38 * width, y: 40 } });
    expect((await rows('Owners'))[0]).toEqual(['c1', 'removed from the group', '0', '']);

    await page.getByLabel('max.poll.records').fill('100');
    const fixed = await cliJson(['simulate', SLOW, '--set', 'max.poll.records=100']);
    expect([await figure('Rebalances'), await figure('Records handled')]).toEqual([1, fixed.totals.processed]);
    expect((await cliJson(['simulate', '-'], await download())).totals).toEqual(fixed.totals);

    await page.getByLabel('heartbeat.interval.ms').fill('50000');
    expect(await page.getByRole('alert').textContent()).toContain('the session would end before the next heartbeat');
  });

  test('the page answers while a long run is under way, and a newer run replaces it', async () => {
    const { page, figure } = await open(['playground', '--no-open']);
    const scenario = (duration) => `topics: { t: 900 }\nmembers: 300\nproduce: { t: 9000 }\nduration: ${duration}`;
    await page.locator('#editor').fill(scenario('20h'));
    await page.getByLabel('max.poll.records').waitFor();
    expect(await page.locator('#result').getAttribute('aria-busy')).toBe('true');
    await page.locator('#editor').fill(scenario('10s'));
    expect(await figure('Rebalances')).toBe(1);
  });

  test('the playground runs every example, reads pasted output and shows an error at its line', async () => {
    const { page, file, strategies, download } = await open(['playground', '--no-open']);
    expect(statSync(file).size).toBeLessThan(1_000_000);
    for (const name of (await page.getByLabel('Start from').locator('option').allTextContents()).reverse()) {
      const before = await page.locator('#result').textContent();
      await page.getByLabel('Start from').selectOption(name);
      await page.waitForFunction(
        (text) => ![text, '', undefined].includes(document.querySelector('#result[aria-busy=false]')?.textContent),
        before,
      );
      expect(await page.getByRole('alert').count(), name).toBe(0);
    }

    await page.locator('#editor').fill('topics: { orders: 2 }\nmembers:\n  - a\n  - { id: b, topics: [order] }');
    expect(await page.getByRole('alert').textContent()).toMatch(/Line 4.*Did you mean "orders"/);

    const several = 'test/fixtures/describe/all-groups.txt';
    await page.locator('#editor').fill(readFileSync(several, 'utf8'));
    await page.getByLabel('Group', { exact: true }).selectOption('shop');
    await page.getByText('Group shop:').waitFor();
    expect(await strategies()).toEqual(await compared([several, '--group', 'shop']));
    expect(await compared(['-'], await download())).toEqual(await strategies());
  });

  test("explain's page lists what --json does", async () => {
    const { page, rows } = await open(['explain', 'examples/broker.log']);
    const { rebalances, findings } = await cliJson(['explain', 'examples/broker.log']);
    expect((await rows('Rebalances')).map(([, , cause, member]) => [cause, member])).toEqual(
      rebalances.map(({ cause, member }) => [cause, member]),
    );
    expect(await page.locator('.findings code').allTextContents()).toEqual(findings.map(({ code }) => code));
  });

  test("doctor's page has the status, the fix and the logs' rebalances", async () => {
    const { page, rows } = await open(['doctor', ...INCIDENT]);
    const [{ status, findings, rebalances }] = (await cliJson(['doctor', ...INCIDENT])).groups;
    expect(await page.locator('h2 .pill').textContent()).toBe(status);
    expect(await page.locator('.findings').textContent()).toContain(findings[0].fix);
    expect(await rows('Rebalances')).toHaveLength(rebalances.length);
  });

  test("doctor's page puts the worst group first, and its hottest partition", async () => {
    const busy = { rate: 10, speed: 100, everyMs: 1000 };
    const timelines = [windowOf([busy], { id: 'calm' }), windowOf([busy, { ...busy, rate: 300 }, busy], { id: 'hot' })];
    const { page, rows } = await show({
      kind: 'diagnosis',
      diagnosis: diagnose({ ...new InputReader().finish(), timelines }),
    });
    expect((await rows('Groups')).map((row) => row.slice(0, 4))).toEqual([
      ['hot', 'falling-behind', 'hot-partition', '320'],
      ['calm', 'ok', '', '10'],
    ]);
    expect((await rows('Heat map')).map(([member]) => member)[0]).toBe('m1 on 10.0.0.1');
    expect(await page.getByRole('img').count()).toBe(3);
    const heat = () =>
      page
        .locator('.heat > span')
        .first()
        .evaluate(({ style }) => Number.parseInt(style.getPropertyValue('--heat'), 10));
    expect(await heat()).toBeGreaterThan(15);
    await page.getByLabel('Find members').fill('t 2');
    expect((await rows('Heat map')).map(([member]) => member)).toEqual(['m2 on 10.0.0.1']);
    await page.getByLabel('Find members').fill('2');
    expect(await page.locator('.heat > span').evaluateAll((all) => all.map(({ title }) => title))).toEqual(['t-2']);
    await page.getByRole('button', { name: 'calm' }).click();
    expect(await rows('Heat map')).toHaveLength(1);
    expect(await heat()).toBeLessThan(3);
    await page.getByLabel('Find a group').fill('calm hot-partition');
    await page.getByText('No match').waitFor();
    expect(await page.getByRole('table').count()).toBe(0);
  });

  test("tune's page has the figures of --json, and lag for each size", async () => {
    const { page, rows } = await open(['tune', SLOW]);
    const { before, after } = await cliJson(['tune', SLOW]);
    expect(await rows('Before and after')).toContainEqual([
      'Peak lag',
      ...[before, after].map(({ peakLag }) => peakLag.toLocaleString('en')),
    ]);
    expect((await rows('Sizes')).map(([, members]) => members)).toEqual(['1', '2', '3', '4', '5']);
    expect(await page.locator('#result').textContent()).toMatch(/receives 1 record a second. A record takes 1s/);
    expect(await page.locator('pre').textContent()).toBe('max.poll.records=150');
  });

  test('a group with traffic shows work, with load-aware beside the others', async () => {
    const { page, rows } = await open(['compare', 'examples/traffic.yaml']);
    const { strategies } = await cliJson(['compare', 'examples/traffic.yaml']);
    expect((await rows('Strategies')).map((row) => [row[0], row[4]])).toEqual(
      strategies.map(({ strategy, peak }) => [strategy, `${peak.toFixed(2)}×`]),
    );
    expect(await page.getByRole('article', { name: 'Now' }).locator('.work .number').allTextContents()).toEqual([
      '70%',
      '16%',
      '8%',
      '5%',
    ]);
  });

  test('the playground judges settings and logs as the commands do', async () => {
    const { page, paste, retype, codes } = await open(['playground', '--no-open']);
    const codesOf = ({ findings }) => findings.map(({ code }) => code);
    await paste(readFileSync('examples/application.yml', 'utf8'));
    await retype('Time per record', '800ms');
    expect(await codes()).toEqual(
      codesOf(await cliJson(['check', 'examples/application.yml', '--processing', '800ms'])),
    );
    await paste(readFileSync(INCIDENT[0], 'utf8'));
    await page.locator('h2 .pill').waitFor();
    expect(await codes()).toEqual(codesOf((await cliJson(['doctor', INCIDENT[0]])).groups[0]));
  });

  test.each([
    ['inspect', JSON.stringify({ topics: { [HOSTILE]: 1 }, members: [{ id: HOSTILE, owned: { [HOSTILE]: [0] } }] })],
    [
      'simulate',
      JSON.stringify({
        topics: { t: 1 },
        members: [{ id: HOSTILE, config: { 'sasl.password': 'hunter2' } }],
        config: { 'ssl.key.password': 'hunter2' },
        duration: '1m',
      }),
    ],
    [
      'explain',
      `Preparing to rebalance group ${HOSTILE} in state PreparingRebalance with old generation 1 (reason: password=hunter2)`,
    ],
  ])('in %s a name stays text, and no credential is written', async (command, input) => {
    const { page, file } = await open([command, '-'], input);
    expect(await page.locator('#result').textContent()).toContain(HOSTILE);
    expect(await page.locator('img').count()).toBe(0);
    expect(readFileSync(file, 'utf8')).not.toContain('hunter2');
  });

  test.each(['compare', 'simulate'])('%s summarises 1,000 members and 100,000 partitions', async (command) => {
    const topics = Object.fromEntries(seeds(100).map((number) => [`t${number}`, 1000]));
    const { page } = await open(
      [command, '-'],
      JSON.stringify({ topics, members: 1000, events: [{ at: '10s', leave: 'c777' }], duration: '20s' }),
    );
    expect(await page.locator('#result *').count()).toBeLessThan(3000);
    await page.getByLabel('Find members').fill('c777');
    expect(await page.locator('#result').textContent()).toContain('c777');
  });

  test.each([
    [['compare', 'examples/describe.txt']],
    [['simulate', SLOW]],
    [['explain', 'examples/broker.log']],
    [['doctor', ...INCIDENT]],
    [['tune', SLOW]],
    [['playground', '--no-open']],
  ])('%j fits a phone, in the dark', async (args) => {
    const { page } = await open(args, '', { viewport: { width: 360, height: 740 }, colorScheme: 'dark' });
    expect(
      await page.evaluate(() => [
        document.documentElement.scrollWidth,
        getComputedStyle(document.body).backgroundColor,
      ]),
    ).toEqual([360, 'rgb(20, 23, 28)']);
  });
});
