import { readFileSync } from 'node:fs';
import { describe, expect, inject, test } from 'vitest';
import { cliJson } from '../support/cli.ts';
import { compared, useChromium } from '../support/page.ts';
import { seeds } from '../support/random-group.ts';

const SLOW = 'examples/scenarios/slow-batch.yaml';
const PLAYGROUND = ['playground', '--no-open'];
const RACKED = `topics: { t: 3 }
racks: { t: [[a], [b], [b]] }
members: [{ id: m1, rack: a, topics: [t] }, { id: m2, rack: b, topics: [t] }, { id: m3, rack: b, topics: [t] }]`;
const COMMENTED = `# my group
topics:
  orders: 4 # grows soon
members:
  - a # the first
  - b
`;

describe.runIf(inject('tools').chromium)('editing, key by key', () => {
  const { open } = useChromium();

  test('a number field holds what was typed, and says what is wrong with it', async () => {
    const { page, retype, figure } = await open(['simulate', SLOW]);
    expect(await (await retype('max.poll.records', '150')).inputValue()).toBe('150');
    const { totals } = await cliJson(['simulate', SLOW, '--set', 'max.poll.records=150']);
    expect(await figure('Records handled')).toBe(totals.processed);
    for (const text of ['0', '-5', '']) {
      await retype('max.poll.records', text);
      expect(await page.getByRole('alert').textContent(), text).toContain('max.poll.records');
    }
  });

  test('a topic keeps its racks on the way to 12 partitions, and cannot shrink', async () => {
    const { page, retype, download } = await open(['compare', '-'], RACKED);
    await retype('Partitions', '1');
    expect(await page.getByRole('alert').textContent()).toContain('Kafka cannot remove any');
    await page.getByLabel('Partitions').press('2');
    const { group } = await cliJson(['inspect', '-'], await download());
    expect([group.topics, group.racks.t.slice(0, 3)]).toEqual([{ t: 12 }, [['a'], ['b'], ['b']]]);
  });

  test('a double click removes one member, and a newcomer is the one of --remove with --add', async () => {
    const { page, download, strategies } = await open(['compare', '-'], RACKED);
    await page.getByRole('button', { name: 'Remove it' }).dblclick();
    await page.getByRole('button', { name: 'Add a member' }).click();
    expect(await strategies()).toMatchObject(
      (await compared(['-', '--remove', 'm1', '--add', '1'], RACKED)).map(({ local: _, ...figures }) => figures),
    );
    const { group } = await cliJson(['inspect', '-'], await download());
    expect(group.members.map(({ id, rack }) => `${id} ${rack}`)).toEqual(['m2 b', 'm3 b', 'new-1 a']);
  });

  test("a member's own settings show and outlive an edit, and a download keeps the seed", async () => {
    const scenario = (shared) => `topics: { t: 4 }
members: [a, { id: b, config: { max.poll.records: 7 } }]
produce: { t: 20 }
processing: { min: 10ms, max: 190ms }
config: { max.poll.records: ${shared} }
events: [{ at: 30s, crash: a }]
duration: 2m`;
    const { page, retype, download } = await open(['simulate', '-', '--seed', '9'], scenario(300));
    await page.getByText('Not for b, which has 7').waitFor();
    await retype('max.poll.records', '40');
    await page.getByLabel('Settings of').selectOption('b');
    expect(await page.getByLabel('max.poll.records').inputValue()).toBe('7');
    expect(await cliJson(['simulate', '-'], await download())).toEqual(
      await cliJson(['simulate', '-', '--seed', '9'], scenario(40)),
    );
  });

  test.each([
    ['slow-batch-loop', readFileSync(SLOW, 'utf8'), /^Set max.poll.records/],
    ['restarts-rebalance', readFileSync('examples/scenarios/rolling-restart.yaml', 'utf8'), /static/],
  ])('a button takes the advice of %s', async (code, scenario, name) => {
    const { page, codes } = await open(['simulate', '-'], scenario);
    expect(await codes()).toContain(code);
    await page.getByRole('button', { name }).click();
    expect(await codes()).not.toContain(code);
  });

  test('the controls never change the text, and each change can be undone', async () => {
    const { page, paste, retype, editorText, atRest, download } = await open(PLAYGROUND);
    await paste(COMMENTED);
    await page.getByText('2 members, 4 partitions').waitFor();
    await retype('Partitions', '12');
    await atRest();
    for (const _ of seeds(2)) await page.getByRole('button', { name: 'Add a member' }).click();
    await page.getByLabel('Member', { exact: true }).selectOption('new-1');
    await page.getByRole('button', { name: 'Remove it' }).click();
    await page.getByText('compare FILE --partitions orders=12 --add 2 --remove new-1').waitFor();
    expect(await editorText()).toBe(COMMENTED);

    await page.locator('#editor').press('ControlOrMeta+End');
    await page.keyboard.insertText('  - c');
    await page.getByText('4 members, 12 partitions').waitFor();
    await page.getByLabel('Show').selectOption('Timeline');
    await page.getByLabel('Show').selectOption('Assignments');
    await page.getByRole('button', { name: 'Undo change 1' }).click();
    const { group } = await cliJson(['inspect', '-'], await download());
    expect([group.topics, group.members.map(({ id }) => id)]).toEqual([{ orders: 4 }, ['a', 'b', 'c', 'new-2']]);
  });

  test('the playground tells what a text is as the commands do, and the user can overrule it', async () => {
    const { page, paste, codes } = await open(PLAYGROUND);
    const shownAs = page.getByLabel('Show as');
    await paste(`topics: [orders]
retry-on: [org.apache.kafka.clients.consumer.CommitFailedException]
spring:
  kafka:
    consumer:
      heartbeat-interval: 50s`);
    await page.getByText('heartbeat-not-below-session').waitFor();
    expect(await shownAs.inputValue()).toBe('settings');
    await shownAs.selectOption('Log');
    await page.getByRole('table', { name: 'Consumers' }).waitFor({ state: 'detached' });
    expect(await codes()).not.toContain('heartbeat-not-below-session');
    await shownAs.selectOption('Describe output');
    expect(await page.getByRole('alert').textContent()).toContain('no table of a group');

    await paste('    topics: { orders: 3, events: 2 }\n    members: 2');
    await page.getByText('2 members, 5 partitions').waitFor();
    expect(await shownAs.inputValue()).toBe('group');
  });

  test('no example, control, Undo or reload replaces what was typed', async () => {
    const { page, paste, editorText, atRest } = await open(PLAYGROUND);
    const start = (name) => page.getByLabel('Start from').selectOption(name);
    const button = (name) => page.getByRole('button', { name, exact: true });
    await paste(COMMENTED);
    await start('traffic.yaml');
    await atRest();
    await button('Add a member').click();
    expect(await button('Undo').isDisabled()).toBe(true);
    await page.locator('#editor').pressSequentially('# edited');
    await start('Your text');
    await button('Undo').click();
    await button('Redo').click();
    await page.reload();
    expect(await editorText()).toBe(COMMENTED);
    await start('Your text 2');
    expect(await editorText()).toContain('# edited');
  });

  test('the list of changes stays if the same text is pasted again, and goes with another', async () => {
    const { page, paste, atRest } = await open(PLAYGROUND);
    const group = 'topics: { orders: 4 }\nmembers: 2';
    await paste(group);
    await page.getByText('2 members, 4 partitions').waitFor();
    await page.getByRole('button', { name: 'Add a member', exact: true }).click();
    await paste(group);
    await atRest();
    expect(await page.locator('.changes li').count()).toBe(1);
    await paste(group.replace('4', '5'));
    await page.getByText('2 members, 5 partitions').waitFor();
    expect(await page.locator('.changes li').count()).toBe(0);
  });

  test('a text that is too large to keep says so, before and after a reload', async () => {
    const { page, paste } = await open(PLAYGROUND);
    await paste(COMMENTED);
    await paste(`${COMMENTED}${`# ${'x'.repeat(998)}\n`.repeat(6000)}`);
    await page.getByText('"Your text" will be lost on a reload').waitFor();
    await page.reload();
    await page.getByText('"Your text" was too large to keep').waitFor();
  });

  test('a refused strategy is listed as not applied, and the figures are without it', async () => {
    const scenario = {
      topics: { t: 2 },
      members: ['a', { id: 'b', config: { 'partition.assignment.strategy': 'range' } }],
    };
    const { page, download } = await open(['simulate', '-'], JSON.stringify(scenario));
    await page.getByLabel('Strategy').selectOption('sticky');
    expect(await page.getByRole('alert').textContent()).toMatch(/not applied.*no strategy that all other members list/);
    await page.getByLabel('max.poll.records').fill('9');
    expect(await download()).toMatch(/^config:\n {2}max.poll.records: '9'\n$/m);
  });

  test('advice names the fields, and evidence goes to its line', async () => {
    const { page, paste, atRest } = await open(PLAYGROUND);
    await paste('topics: [orders]\ngroup.id: g\nmax.poll.records: 50\nheartbeat.interval.ms: 20000');
    await page.getByText('Fill in "Time per record"').waitFor();
    await page.getByRole('button', { name: 'line 4' }).first().click();
    expect(await page.locator('.cm-activeLine').textContent()).toBe('heartbeat.interval.ms: 20000');
    await page.getByLabel('Start from').selectOption('incident/broker.log');
    await page.locator('h2 .pill').waitFor();
    await atRest();
    expect(await page.locator('#result').textContent()).not.toMatch(/ --[a-z]/);
  });

  test('a bracket that stays open is named by its line, and its button goes there', async () => {
    const { page, paste } = await open(PLAYGROUND);
    await paste(
      `topics: { t: 2 }\nmembers:\n${seeds(400)
        .map((at) => (at === 90 ? '  - { id: open' : `  - m${at}`))
        .join('\n')}`,
    );
    expect(await page.getByRole('alert').textContent()).toMatch(/^Line 93: .*"\{" on line 92 is still open/);
    await page.getByRole('button', { name: 'line 92' }).click();
    const line = page.locator('.cm-line', { hasText: 'id: open' });
    // The editor scrolls in the next frame, and not in the click.
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(drawn)));
    const [box, editor] = [await line.boundingBox(), await page.locator('.editor').boundingBox()];
    expect(box.y).toSatisfy((y) => y >= editor.y && y < editor.y + editor.height);
  });

  test('a leftover search or group name hides nothing of the next input', async () => {
    const { page, paste, retype, rows } = await open(PLAYGROUND);
    await paste(readFileSync('test/fixtures/describe/all-groups.txt', 'utf8'));
    await page.getByLabel('Group', { exact: true }).selectOption('shop');
    await page.getByText('Group shop:').waitFor();
    await retype('Find members', 'zebra');
    await page.getByText('No match').waitFor();
    await page.getByLabel('Start from').selectOption('describe.txt');
    expect(await rows('Strategies')).toHaveLength(5);
    expect(await page.getByRole('article', { name: 'Now' }).locator('li').count()).toBe(3);
  });
});
