// Pages for tests, and ways to wait for what they show.

import { after, before } from 'node:test';

import { launch } from './chromium.js';

export { REMOTE_HOST } from './chromium.js';

let browser;

before(async () => (browser = await launch()));

after(() => browser.close());

/** Opens a link. An uncaught error or a breach of the page's policy fails the test. */
export async function visit(t, link, { prepare, ...options } = {}) {
  const context = await browser.newContext(options);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on(
    'console',
    (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()),
  );
  t.after(async () => {
    await context.close();
    // Throwing here would skip the hooks after this one.
    if (faults.length > 0) {
      t.diagnostic(faults.join('\n'));
      process.exitCode = 1;
    }
  });
  await prepare?.(page);
  await page.goto(link);
  return page;
}

/** Waits until a visible element that matches `selector` has `text`. */
export function sees(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor();
}

/** Headless Chromium never hides a tab, so the page is only told that it has. */
export function setHidden(page, hidden) {
  return page.evaluate((value) => {
    Object.defineProperty(document, 'hidden', { value, configurable: true });
    document.dispatchEvent(new Event('visibilitychange'));
  }, hidden);
}
