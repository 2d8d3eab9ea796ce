import { readFileSync } from 'node:fs';
import { describe, expect, inject, test } from 'vitest';
import { cli, cliJson, scratchFile } from '../support/cli.ts';
import { compared, useChromium } from '../support/page.ts';

const SEVERAL = 'test/fixtures/describe/all-groups.txt';
const CRASH = 'examples/scenarios/crash.yaml';
const GROUP = 'topics: { orders: 6 }\nmembers: [a, b, c]';
const PLAYGROUND = ['playground', '--no-open'];

describe.runIf(inject('tools').chromium)('the page and the command', () => {
  const { open } = useChromium();
  const click = (page, name) => page.getByRole('button', { name, exact: true }).click();
  const commandOn = async (page) => (await page.locator('.changes kbd').textContent()).split(' ');
  const listOn = (page) => page.locator('.changes li > div').allTextContents();

  test.each([
    ['inspect', SEVERAL, '--group', 'shop', '--client', 'spring'],
    ['compare', 'examples/describe.txt', '--add', '2'],
  ])('the command on a page of %s gives its figures', async (...args) => {
    const { page, strategies } = await open(args);
    await click(page, 'Add a member');
    await page.getByLabel('Member', { exact: true }).selectOption('new-1');
    await click(page, 'Remove it');
    await click(page, 'Add a member');
    const shown = await strategies();
    expect(await compared((await commandOn(page)).slice(2))).toEqual(shown);
  });

  test("the playground's command names the group that was chosen", async () => {
    const { page, paste } = await open(PLAYGROUND);
    await paste(readFileSync(SEVERAL, 'utf8'));
    await page.getByLabel('Group', { exact: true }).selectOption('shop');
    await page.getByText('Group shop:').waitFor();
    await click(page, 'Add a member');
    await page.getByText('save the input as FILE and run kafka-rebalance compare FILE --group shop --add 1').waitFor();
  });

  test.each(['sarama', 'kafka-python'])('a download and --save keep the client %s', async (client) => {
    const saved = scratchFile('saved.yaml');
    const { download } = await open(['inspect', '-', '--client', client, '--save', saved], GROUP);
    const expected = await cliJson(['compare', '-', '--client', client], GROUP);
    expect([await cliJson(['compare', '-'], await download()), await cliJson(['compare', saved])]).toEqual([
      expected,
      expected,
    ]);
  });

  test('a run that the command shortened has its later events again once it is lengthened', async () => {
    const { page, rows } = await open(['simulate', CRASH, '--set', 'duration=10s']);
    expect(await rows('Rebalances')).toHaveLength(1);
    await page.getByLabel('Length of the run').fill('4m');
    const { rebalances } = await cliJson(['simulate', CRASH, '--set', 'duration=4m']);
    expect((await rows('Rebalances')).map(([, cause]) => cause)).toEqual(rebalances.map(({ cause }) => cause));
    expect(rebalances.length).toBeGreaterThan(1);
  });

  test('a fresh page has its command, and a changed one says that it lacks the custom assignor', async () => {
    const module = scratchFile('mine.mjs', "export default { name: 'mine', assign: () => ({ c1: { t: [0] } }) };");
    const args = ['compare', '--members', '1', '--partitions', 't=1', '--strategy', module];
    const { page } = await open(args);
    expect(await compared((await commandOn(page)).slice(2))).toEqual(await compared(args.slice(1)));
    await click(page, 'Add a member');
    await page.getByText('This page cannot recompute mine').waitFor();
  });

  test('a password in --set is not in the page', async () => {
    const { file } = await open(['simulate', CRASH, '--set', 'sasl.password=hunter2']);
    expect(readFileSync(file, 'utf8')).not.toContain('hunter2');
  });

  test('the time per record outlives pasting again and a reload', async () => {
    const { page, paste, codes } = await open(PLAYGROUND);
    const settings = readFileSync('examples/application.yml', 'utf8');
    const { findings } = await cliJson(['check', '-', '--processing', '800ms'], settings);
    await paste(settings);
    await page.getByLabel('Time per record').fill('800ms');
    for (const again of [() => paste(`${settings}\n`), () => page.reload()]) {
      await again();
      expect(await codes()).toEqual(findings.map(({ code }) => code));
      expect(await page.getByLabel('Time per record').inputValue()).toBe('800ms');
    }
  });

  test.each([[PLAYGROUND], [['compare', 'examples/group.yaml']]])('changes outlive a reload of %j', async (args) => {
    const { page, strategies } = await open(args);
    await click(page, 'Adopt sticky');
    await click(page, 'Add a member');
    const before = [await strategies(), await listOn(page)];
    await page.reload();
    expect([await strategies(), await listOn(page)]).toEqual(before);
    expect(before[1]).toHaveLength(2);
  });

  test('a page that is written anew starts without the changes of the one before', async () => {
    const { page, file, atRest } = await open(['compare', '-'], GROUP);
    await click(page, 'Add a member');
    await cli(['compare', 'examples/group.yaml', '--html', file]);
    await page.reload();
    await atRest();
    expect(await listOn(page)).toEqual([]);
  });

  test('a change that changes nothing is not listed', async () => {
    const group = await open(['compare', '-'], GROUP);
    for (const size of ['7', '6']) await group.page.getByLabel('Partitions').fill(size);
    await group.page.getByRole('checkbox').dblclick();
    const run = await open(['simulate', CRASH]);
    await run.page.getByLabel('max.poll.records').fill('499');
    await run.page.getByText('max.poll.records is 499').waitFor();
    await run.page.getByLabel('max.poll.records').fill('500');
    await Promise.all([group.atRest(), run.atRest()]);
    expect([await listOn(group.page), await listOn(run.page)]).toEqual([[], []]);
  });

  test('the strategy that is the default anyway is not listed as a change, and another is', async () => {
    const { page, atRest } = await open(['simulate', CRASH]);
    const listAfter = async (strategy) => {
      await page.getByLabel('Strategy').selectOption({ value: strategy });
      await atRest();
      return listOn(page);
    };
    expect(await listAfter('cooperative-sticky')).toEqual(['The strategy is cooperative-sticky.']);
    expect(await listAfter('range')).toEqual([]);
  });

  test('an error names the field, and the playground shows only the newest error', async () => {
    const run = await open(['simulate', CRASH]);
    await run.page.getByLabel('Length of the run').fill('long');
    expect(await run.page.getByRole('alert').textContent()).toContain('The length of the run must be a time');

    const { page, paste } = await open(PLAYGROUND);
    await paste(readFileSync('examples/application.yml', 'utf8'));
    await page.getByLabel('Time per record').fill('soon');
    await page.getByText('The time per record must be a time').waitFor();
    await page.locator('#editor').fill('');
    await page.getByText('this is empty').waitFor();
    expect(await page.locator('.fault:visible').allTextContents()).toEqual([
      expect.stringMatching(/^Line 1: this is empty/),
    ]);
  });

  test('a name with hidden characters reads as it does in a terminal', async () => {
    const group = JSON.stringify({ topics: { t: 1 }, members: ['a\u202eb\u0007c'] });
    const { page, atRest } = await open(['compare', '-'], group);
    await atRest();
    expect((await cli(['assign', '-'], group)).stdout).toContain('a\\u202eb\\u0007c');
    const text = await page.locator('main').textContent();
    expect(text).toContain('a\\u202eb\\u0007c');
    expect(text).not.toContain('\u202e');
  });

  test('"Remove it" picks nobody else, and no Undo drops the focus', async () => {
    const { page, paste } = await open(PLAYGROUND);
    const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
    await paste(GROUP);
    await page.getByText('3 members, 6 partitions').waitFor();
    await click(page, 'Remove it');
    await page.keyboard.press('Enter');
    expect(await listOn(page)).toEqual(['a leaves the group.']);
    await page.getByRole('button', { name: 'Undo change 1' }).press('Enter');
    expect([await listOn(page), await focused()]).toEqual([[], 'Your changes']);
    await page.getByRole('button', { name: 'Undo', exact: true }).press('Enter');
    await page.getByRole('button', { name: 'Undo', exact: true, disabled: true }).waitFor();
    expect(await focused()).toBe('Undo');
  });

  test.each([
    ['a group', 'topics:\n    orders: 6\nmembers: 3', '  stock: 2\nmembers: 3'],
    ['settings', 'spring.kafka.consumer:\n    group-id: g\n    max-poll-records: 5', '  max-poll-records: 5'],
  ])('an error in %s links to both lines, and marks the earlier results', async (_, earlier, typed) => {
    const { page, paste, atRest } = await open(PLAYGROUND);
    await paste(earlier);
    await atRest();
    // Typed over the last line, so that it is the same input.
    await page.keyboard.press('ControlOrMeta+End');
    for (const _ of earlier.split('\n')[2]) await page.keyboard.press('Shift+ArrowLeft');
    await page.keyboard.insertText(typed);
    const alert = page.getByRole('alert');
    expect(await alert.textContent()).toMatch(/^Line 3: .*line 2 and line 3 disagree/);
    expect(await alert.textContent()).toContain('The results below are from before this change');
    await alert.getByRole('button', { name: 'line 2' }).click();
    expect(await page.locator('.cm-activeLine').textContent()).toBe(earlier.split('\n')[1]);
  });

  test('a number finds that partition', async () => {
    const group = await open(['compare', '-'], GROUP);
    await group.page.getByLabel('Find members').fill('4');
    expect((await group.rows('Owner'))[0]).toEqual(['range', 'c']);
    const run = await open(['simulate', '-'], GROUP);
    await run.page.getByLabel('Find members').fill('4');
    await run.page.getByText('c holds orders-4').waitFor();
  });

  test.each([
    ['Rebalances', 'simulate', CRASH],
    ['Rebalances', 'explain', 'examples/broker.log'],
    ['Strategies side by side', 'simulate', CRASH, '--strategy', 'all'],
    ['Sizes', 'tune', 'examples/scenarios/slow-batch.yaml'],
  ])('a phone shows every column of the table %s of %s', async (name, ...args) => {
    const { page } = await open(args, '', { viewport: { width: 360, height: 740 } });
    const box = page.locator('.scroll', { has: page.getByRole('table', { name }) });
    const hidden = await box.evaluate((it) => [it.scrollWidth - it.clientWidth, it.scrollHeight - it.clientHeight]);
    expect(hidden).toEqual([0, 0]);
  });
});
