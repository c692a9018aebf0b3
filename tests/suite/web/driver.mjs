// Chromium, and people who are signed in to it. A script error, a breach of the content security
// policy or a request to another origin fails the walk.

import assert from 'node:assert/strict';
import axe from 'axe-core';
import { chromium } from 'playwright-core';

const setting = JSON.parse(process.env.WALK);
export const { given, url } = setting;
const browser = await chromium.launch({ executablePath: setting.chromium, args: ['--disable-gpu', '--disable-quic'] });
const faults = [];

export async function visitor() {
  const page = await (await browser.newContext({ baseURL: url })).newPage();
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  page.on('dialog', (dialog) => dialog.accept());
  return page;
}

// Signs in on the way to `path`, by keyboard.
export async function person(name, path) {
  const page = await visitor();
  await page.goto(path);
  await page.getByLabel('API token').fill(setting.tokens[name]);
  await page.keyboard.press('Enter');
  await page.waitForURL(path);
  return page;
}

export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
export const follow = (page, name) => page.getByRole('link', { name, exact: true }).first().click();
export const sees = (page, text, within = 'main') => page.locator(within).getByText(text).first().waitFor();

export async function tabTo(page, selector) {
  for (let presses = 0; presses < 80; presses++) {
    await page.keyboard.press('Tab');
    const outline = await page.evaluate(
      (wanted) => document.activeElement.matches(wanted) && getComputedStyle(document.activeElement).outlineStyle,
      selector,
    );
    if (outline) return assert.equal(outline, 'solid', `the focus on ${selector} cannot be seen`);
  }
  assert.fail(`the keyboard does not reach ${selector}`);
}

// Light on a desktop, and dark on a phone.
export async function inspect(page) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [['light', 1280], ['dark', 375]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'], preload: false }));
    for (const { id, impact, nodes } of violations) {
      if (['serious', 'critical'].includes(impact)) faults.push(`${page.url()} ${colorScheme}: ${id} ${nodes[0].html}`);
    }
    const needed = await page.evaluate(() => document.documentElement.scrollWidth);
    if (needed > width) faults.push(`${page.url()} is ${needed} wide on a screen of ${width}`);
  }
}

export async function run(walks) {
  try {
    await walks[process.argv[2]]();
    assert(faults.length === 0, faults.join('\n'));
  } finally {
    await browser.close();
  }
}
