import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { findChromium } from '../../harness/toolchain.ts';
import { htmlDocument } from '../../src/report/html/document.ts';
import { cli, cliJson, scratchFile } from './cli.ts';

export const TYPING = { delay: 120 };
const digits = (text) => Number(text.replaceAll(',', ''));

/** What a user does on a page, and reads from it once it has come to rest. */
function actionsOn(page) {
  const atRest = () => page.waitForSelector('#result[aria-busy=false]');
  const rows = async (name) => {
    await atRest();
    return page
      .getByRole('table', { name, exact: true })
      .locator('tbody tr')
      .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
  };
  return {
    atRest,
    rows,
    strategies: async () =>
      (await rows('Strategies')).map(([strategy, each, moved, idle]) => {
        const [min, max = min] = each.split(' to ').map(digits);
        return { strategy, min, max, moved: digits(moved), idle: digits(idle) };
      }),
    async figure(title) {
      await atRest();
      return digits(await page.locator(`dt:text-is("${title}") + dd`).textContent());
    },
    codes: () => atRest().then(() => page.locator('.findings code').allTextContents()),
    async download() {
      await atRest();
      const [saved] = await Promise.all([
        page.waitForEvent('download'),
        page.getByRole('button', { name: 'Download' }).click(),
      ]);
      return readFileSync(await saved.path(), 'utf8');
    },
    /** Backspaces a field empty, and types into it. */
    async retype(label, text) {
      const field = page.getByLabel(label).first();
      await field.press('End');
      for (const _ of await field.inputValue()) await field.press('Backspace', TYPING);
      await field.pressSequentially(text, TYPING);
      return field;
    },
    async paste(text) {
      await page.locator('#editor').press('ControlOrMeta+a');
      await page.locator('#editor').evaluate((editor, pasted) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData('text/plain', pasted);
        editor.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
      }, text);
    },
    editorText: async () => (await page.locator('#editor .cm-line').allTextContents()).join('\n'),
  };
}

/** One browser for a suite. Any console error, dialog or request of a page fails its test. */
export function useChromium() {
  let browser = null;
  let pages = 0;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser.close());

  async function visit(file, options) {
    const page = await browser.newPage(options);
    const url = pathToFileURL(file).href;
    const faults = [];
    page.on('console', (message) => ['error', 'warning'].includes(message.type()) && faults.push(message.text()));
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(dialog.message()));
    page.on(
      'request',
      (request) => request.url() === url || request.url().startsWith('blob:') || faults.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    const actions = actionsOn(page);
    await actions.atRest();
    return { page, file, ...actions };
  }

  return {
    /** Writes a page with the command. */
    async open(args, input = '', options = {}) {
      const file = scratchFile(`page-${pages++}.html`);
      const { status, stderr } = await cli([...args, '--html', file], input);
      expect(status, stderr).toBe(args[0] === 'doctor' ? 1 : 0);
      return visit(file, options);
    },
    /** For content that a command has only from a live cluster. */
    show(content) {
      const [script, style] = ['js', 'css'].map((kind) => readFileSync(`dist/page.${kind}`, 'utf8'));
      return visit(scratchFile(`page-${pages++}.html`, htmlDocument(content, script, style)));
    },
  };
}

export const compared = async (args, input) =>
  (await cliJson(['compare', ...args], input)).strategies.map(({ assignment: _, bestCase, ...figures }) => ({
    ...figures,
    strategy: figures.strategy + (bestCase ? ', at best' : ''),
  }));
