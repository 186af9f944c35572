// The list of tasks, and being told that one is waiting.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { sees, setHidden, visit } from './support/browser.js';
import { Sandbox } from './support/sandbox.js';

test('the list follows tasks as they come and end, and leads to each', async (t) => {
  const sandbox = await Sandbox.open(t);
  await sandbox.run('first', 'echo from first');
  const page = await visit(t, await sandbox.share('--all'), { viewport: { width: 390, height: 800 } });
  await sees(page, '#tasks a', 'first');
  await sandbox.run('second', 'echo from second; exit 7');
  await page.locator('#tasks a', { hasText: 'exited 7' }).click();
  await sees(page, '.row', 'from second');
  await page.locator('#back').click();
  await page.locator('#tasks a', { hasText: 'first' }).click();
  await sees(page, '.row', 'from first');
});

test('a link may name a task, but only one of its share', async (t) => {
  const sandbox = await Sandbox.open(t);
  for (const name of ['端末 2', 'other', 'private']) await sandbox.run(name, `echo "in ${name}"`);
  const link = await sandbox.share('端末 2', 'other');
  const page = await visit(t, `${link}/${encodeURIComponent('端末 2')}`);
  await sees(page, '.row', 'in 端末 2');
  await page.goto(`${link}/private`);
  await sees(page, '#notice', 'private');
  assert.equal(await page.locator('#task').isVisible(), false);
  await page.locator('#tasks a').first().waitFor();
  assert.deepEqual((await page.locator('#tasks .name').allTextContents()).sort(), ['other', '端末 2']);
});

test('a waiting task shows its question, changes the title and raises a notification', async (t) => {
  const sandbox = await Sandbox.open(t);
  await sandbox.run('deploy', 'gate; read -rsp "Password: "');
  const prepare = (page) =>
    page.addInitScript(() => {
      window.raised = [];
      window.Notification = class extends Notification {
        constructor(title, options) {
          super(title, options);
          window.raised.push([title, options.body]);
        }
      };
    });
  const page = await visit(t, await sandbox.share('deploy'), { prepare, permissions: ['notifications'] });
  await page.getByRole('button', { name: 'Notify me' }).click();
  await page.getByRole('button', { name: 'Notify me', pressed: true }).waitFor();
  await setHidden(page, true);
  await sandbox.release();
  await sees(page, '#question', /Waiting for \d+s\s*Password:/);
  assert.equal(await page.title(), '(1) deploy is waiting · medulla');
  assert.deepEqual(await page.evaluate(() => window.raised), [['deploy is waiting', 'Password:']]);
});

test('a prompt is shown with its options and any gap, and an unseen failure comes before a result', async (t) => {
  const sandbox = await Sandbox.open(t);
  await sandbox.run('broke', 'echo no disk; exit 2');
  await sandbox.run('fine', 'exit 0');
  await sandbox.run('asks', 'seq 100; printf "<b>\\n\\n\\n\\n\\n"; read -p "Delete those? [y/N] "');
  const page = await visit(t, await sandbox.share('--all'));
  await sees(page, '#tasks a', /broke.*exited 2, new.*no disk/);
  await sees(page, '#tasks a', /fine.*exited 0, new/);
  await page.locator('#tasks a', { hasText: 'waiting' }).click();
  await sees(page, '#question-text', /<b>\s\(4 blank lines\)\sDelete those/);
  await sees(page, '#question-cut', 'may be missing');
  assert.deepEqual(await page.locator('#question-options li').allTextContents(), ['Yes', 'No']);
  assert.deepEqual(await page.locator('#tasks .name').allTextContents(), ['asks', 'broke', 'fine']);
});
