// Times the page for `cargo bench -- scale`, which gives it a link. Prints the median of each step, in milliseconds.

import assert from 'node:assert/strict';

import { launch } from '../tests/browser/support/chromium.js';

const steps = {
  'the list': (page) => page.goto(process.argv[2]).then(() => '#tasks a'),
  'a screen': (page) => page.click('#tasks a').then(() => '.row:has-text("Segfault")'),
  'its output': (page) => page.click('#tab-output').then(() => '#output .parts:has-text("Segfault")'),
};
const browser = await launch();
const times = Object.keys(steps).map(() => []);
for (let round = 0; round < 5; round++) {
  const page = await browser.newPage();
  for (const [index, step] of Object.values(steps).entries()) {
    const start = performance.now();
    const shown = page.locator(await step(page)).first();
    // Playwright would look less and less often.
    while (!(await shown.isVisible())) assert.ok(performance.now() - start < 30_000);
    times[index].push(performance.now() - start);
  }
  await page.close();
}
await browser.close();
Object.keys(steps).forEach((name, index) => console.log(name, times[index].sort((a, b) => a - b)[2]));
