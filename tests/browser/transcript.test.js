// Reading output and conversations.

import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';

import { MAX_PARTS } from '../../server/relay/viewer/model/excerpt.js';
import { sees, visit } from './support/browser.js';
import { Sandbox } from './support/sandbox.js';

async function read(t, script) {
  const sandbox = await Sandbox.open(t);
  await sandbox.run('job', script);
  const page = await visit(t, await sandbox.share('job'));
  await sees(page, '.row', 'ready');
  await page.getByRole('tab', { name: 'Output' }).click();
  await sees(page, '.line', 'ready');
  return { sandbox, page };
}

const lines = async (page) => (await page.locator('.parts:has(.line)').textContent()).trimEnd().split('\n');

/** Scrolls to one edge until `last` is there, checking that each excerpt is bounded and has no hole. */
async function pageUntil(page, edge, last) {
  const line = page.locator(edge === 'top' ? '.line:first-child' : '.line:last-child');
  for (let text; (text = await line.textContent()) !== `${last}\n`;) {
    await page
      .locator('#output .scroller')
      .evaluate((pane, top) => pane.scrollTo({ top }), edge === 'top' ? 0 : 1e7);
    await line.filter({ hasNotText: new RegExp(`^${text}$`) }).waitFor();
    const numbers = (await lines(page)).filter((line) => line !== 'ready').map(Number);
    assert.ok(numbers.length > 0 && numbers.length <= MAX_PARTS);
    assert.ok(numbers.every((number, index) => number === numbers[0] + index));
  }
}

test('output pages back to its first line and forward again, in a bounded page', async (t) => {
  const { sandbox, page } = await read(t, 'seq 5000; echo ready; gate; echo new');
  await pageUntil(page, 'top', '1');
  await pageUntil(page, 'bottom', 'ready');
  await sandbox.release();
  await sees(page, '.line', 'new');
});

test('output stays at its end when the pane shrinks', async (t) => {
  const { sandbox, page } = await read(t, 'seq 100; echo ready; gate; seq 50; echo new');
  await page.setViewportSize({ width: 1280, height: 400 });
  await sandbox.release();
  await sees(page, '.line', 'new');
  assert.ok((await page.locator('.line').last().boundingBox()).y < 400);
});

test('lines are updated and retracted in place, with their colours', async (t) => {
  const redraw = String.raw`\e[2A\r\e[K\e[38;2;200;80;9mdone\e[0m\n\e[J`;
  const { sandbox, page } = await read(
    t,
    String.raw`printf 'ready\nworking\nscratch\n'; gate; printf '${redraw}'`,
  );
  await sees(page, '.line', 'scratch');
  await sandbox.release();
  await sees(page, '.line', 'done');
  await page.locator('.line', { hasText: 'scratch' }).waitFor({ state: 'detached' });
  assert.deepEqual(await lines(page), ['ready', 'done']);
  assert.equal(await page.locator('.line span').evaluate(({ style }) => style.color), 'rgb(200, 80, 9)');
});

test('copied output has its lines as printed, with a very long one rejoined', async (t) => {
  const { page } = await read(t, String.raw`head -c 150000 /dev/zero | tr '\0' x; printf '\na\n\nready\n'`);
  const copied = await page.locator('#output .parts').evaluate((parts) => {
    getSelection().selectAllChildren(parts);
    return String(getSelection());
  });
  assert.equal(copied.trimEnd().replace('x'.repeat(150_000), 'long'), 'long\na\n\nready');
});

test('the end of a flood is reached, in a bounded page', async (t) => {
  const { sandbox, page } = await read(t, 'echo ready; gate; seq 500000; echo over');
  await sandbox.release();
  await sees(page, '.line', 'over');
  const shown = await lines(page);
  assert.ok(shown.length <= MAX_PARTS);
  assert.deepEqual(shown.slice(-2), ['500000', 'over']);
});

/** Opens a conversation of `[role, content]` turns, a minute apart. */
async function readConversation(t, turns) {
  const sandbox = await Sandbox.open(t);
  const records = turns.map(([role, content], index) => ({
    type: role,
    sessionId: 'session',
    uuid: `turn-${index}`,
    parentUuid: index > 0 ? `turn-${index - 1}` : null,
    timestamp: new Date(Date.UTC(2020, 0, 2, 3, index)),
    message: { role, content },
  }));
  await writeFile(
    join(sandbox.directory, 'chat.jsonl'),
    records.map((record) => `${JSON.stringify(record)}\n`),
  );
  await sandbox.medulla('import', 'chat.jsonl', '-n', 'chat');

  return visit(t, await sandbox.share('chat'), { locale: 'en-GB', timezoneId: 'UTC' });
}

test('a conversation has roles and times, with long tool output folded', async (t) => {
  const listing = Array.from({ length: 40 }, (_, index) => `file-${index}`).join('\n');
  const turns = [
    ['user', 'List the <b>files</b>'],
    ['assistant', [{ type: 'tool_use', id: 'call', name: 'Bash', input: { command: 'ls' } }]],
    ['user', [{ type: 'tool_result', tool_use_id: 'call', content: listing }]],
    ['assistant', [{ type: 'tool_use', id: 'denied', name: 'Bash', input: { command: 'rm <b>' } }]],
    ['user', [{ type: 'tool_result', tool_use_id: 'denied', content: 'no', is_error: true }]],
    ['assistant', [{ type: 'text', text: 'There are forty.' }]],
  ];
  const page = await readConversation(t, turns);
  await sees(page, '.message.user', /User 2 Jan 2020, 03:00\s*List the <b>files<\/b>/);
  await sees(page, '.message.tool_call', 'ls');
  await sees(page, '.message.tool_result.error header', 'Failed Bash: rm <b>');
  await sees(page, '.message.assistant', 'There are forty.');
  assert.equal(await page.getByText('file-39').count(), 0);
  await page.getByText('40 lines').click();
  await sees(page, '.message.tool_result .body', 'file-39');
});

test('a conversation pages back to its first message', async (t) => {
  const texts = Array.from({ length: 150 }, (_, index) => `turn ${index}.`);
  const page = await readConversation(
    t,
    texts.map((text) => ['user', text]),
  );
  await sees(page, '.message', 'turn 149.');
  assert.equal(await page.getByText('turn 0.').count(), 0);
  await page.locator('#conversation .scroller').evaluate((pane) => pane.scrollTo({ top: 0 }));
  await sees(page, '.message', 'turn 0.');
  assert.deepEqual(await page.locator('.message .body').allTextContents(), texts);
});

test('a transcript goes on when its task is resumed', async (t) => {
  const { sandbox, page } = await read(t, '[ -e ran ] && echo again; touch ran; echo ready');
  await sandbox.medulla('kill', 'job');
  await sees(page, '#task-state', 'killed');
  await sandbox.medulla('resume', 'job');
  await sees(page, '.line', 'again');
});

test('a burst of output leaves the lines that are being read where they are', async (t) => {
  const { sandbox, page } = await read(t, 'seq 400; echo ready; gate; seq 1001 9000');
  const line = page.locator('.line', { hasText: /^300\n$/ });
  await line.evaluate((shown) => shown.scrollIntoView());
  await page.locator('#output .latest').waitFor();
  const { y } = await line.boundingBox();
  await sandbox.release();
  await page.locator('#output .later').waitFor();
  assert.equal((await line.boundingBox()).y, y);
});
