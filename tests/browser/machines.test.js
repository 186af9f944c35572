// Several links in one list.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { sees, visit } from './support/browser.js';
import { Sandbox } from './support/sandbox.js';

async function machine(t, text) {
  const sandbox = await Sandbox.open(t);
  await sandbox.run('build', `echo ${text}`);
  return sandbox;
}

async function add(page, name, link) {
  await page.getByRole('button', { name: 'Add link' }).click();
  await page.getByLabel("Machine's name").fill(name);
  await page.getByLabel('Link', { exact: true }).fill(link);
  await page.getByRole('button', { name: 'Add', exact: true }).click();
}

for (const delivery of ['pushed', 'polled']) {
  test(`tasks of one name on two machines and two relays never mix, ${delivery}`, async (t) => {
    const [here, there] = [await machine(t, 'from here'), await machine(t, 'from there')];
    const [own, other] = [await here.share('--all'), await there.share('--all')];
    const prepare = (page) =>
      delivery === 'polled' && page.routeWebSocket(/push/, (socket) => socket.close());
    const page = await visit(t, own, { prepare });
    await add(page, 'desk', ` <${other}>`);
    await page.locator('#tasks a', { hasText: 'desk:build' }).click();
    await sees(page, '.row', 'from there');
    await page.locator('#tasks a', { hasText: /^build/ }).click();
    await sees(page, '.row', 'from here');

    const kept = page.url() + (await page.evaluate(() => JSON.stringify(localStorage)));
    assert.ok(kept.includes('medulla.links') && !kept.includes(other.split('#')[1]));
    await page.goto(`${own}/DESK:build`);
    await sees(page, '.row', 'from there');
  });
}

test('a machine that goes away is unreachable, holds up no other, and can be removed', async (t) => {
  const [here, there] = [await machine(t, 'from here'), await machine(t, 'from there')];
  const page = await visit(t, await here.share('build'));
  await add(
    page,
    'desk',
    await there.medulla('share', '--all', '--relay', `http://127.0.0.1:${here.relayPort}`),
  );
  await sees(page, '#tasks a', 'desk:build');
  await there.medulla('server', 'stop', '--kill');
  await sees(page, '#machines li', /desk\s*unreachable · last seen \d+s ago/);
  assert.deepEqual(await page.locator('#tasks .name').allTextContents(), ['build']);

  await add(page, 'Desk', 'nonsense');
  await sees(page, '#add-error', 'already');
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: 'Remove desk' }).click();
  await sees(page, '.row', 'from here');
  await page.waitForFunction(() => localStorage.length === 0);
});

test("the page's own machine is missed too, and the longest wait of any machine comes first", async (t) => {
  const [here, there] = [await Sandbox.open(t), await Sandbox.open(t)];
  for (const sandbox of [there, here]) {
    await sandbox.run('ask', 'read -rp "Go on? "');
    await sandbox.medulla('wait', 'ask', '--for', 'waiting');
  }
  const link = await there.share('--all');
  const own = await here.medulla('share', '--all', '--relay', `http://127.0.0.1:${there.relayPort}`);
  const page = await visit(t, own);
  await add(page, 'desk', link);
  await page.locator('#tasks a', { hasText: 'desk:ask' }).click();
  assert.deepEqual(await page.locator('#tasks .name').allTextContents(), ['desk:ask', 'ask']);
  await here.medulla('server', 'stop', '--kill');
  await sees(page, '#machines li', /This link\s*unreachable/);
});
