// The page with a host of another release, and a later page with this release's host.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';

import * as msgpack from '@msgpack/msgpack';

import {
  bool,
  bytes,
  option,
  string,
  tuple,
  u8,
  u32,
  u64,
  vec,
} from '../../server/relay/viewer/wire/bincode.js';
import { encode } from '../../server/relay/viewer/wire/codec.js';
import { VERSION } from '../../server/relay/viewer/wire/protocol.js';
import { sees, visit } from './support/browser.js';
import { MockHost, TAG } from './support/mock-host.js';
import { Sandbox } from './support/sandbox.js';

/** Fields that no release has. */
const LATER = { mood: { depth: -1.5, since: new Date(0), tags: ['a', null], raw: Uint8Array.of(1) } };

function task(id, name, state) {
  const times = { state_since: Date.now(), created_at: 1, rev: 1 };
  return { ...LATER, id, name, state, command: [`run-${name}`], cwd: '/', size: [80, 24], ...times };
}

/** Opens a page on `host`, which shares `tasks`. */
async function visitMock(t, host, tasks = []) {
  const { relayPort } = await Sandbox.open(t);
  host.on('grant', ({ answer }) => answer({ ...LATER, scope: 'all' }));
  host.on('roster', ({ query, answer }) => query.seen === null && answer({ ...LATER, version: 1, tasks }));
  return visit(t, host.link(relayPort), { prepare: (page) => host.serve(page) });
}

/** Compact blocks of one part each, from `[kind, text, message]`. */
function blocks(...parts) {
  const Block = tuple(u64, u8, u64, u64, u64, vec(tuple(u32, u64, u64)), string, bool, option(bytes));
  const block = ([kind, text, message], index) => {
    const number = index + 1;
    return [
      1,
      kind,
      number,
      number,
      number,
      [[1, 1, 1]],
      `${text}\n`,
      false,
      message ? msgpack.encode(message) : null,
    ];
  };
  return encode(vec(Block), parts.map(block));
}

/** Has `host` answer with a transcript that holds `sealed`, and never changes. */
function offerTranscript(host, sealed) {
  const progress = {
    ...LATER,
    task: 1,
    name: 'job',
    writing: 9,
    agent_spans: [{ from: 1, first_message: 1 }],
  };
  host.on('snapshot', ({ query: { stream }, answer }) => {
    answer({ on_screen: blocks(), sealed: { task: 1, stream, from: 0, since: 0, until: 9 }, progress });
  });
  host.on('sealed', ({ answer }) => answer({ ...LATER, blocks: sealed }));
  host.on('changes', () => {});
}

test("a later host's fields, states and kinds of message leave the list working", async (t) => {
  const host = new MockHost([VERSION, 1, 2, 3]);
  host.on('roster', () => {
    host.send(200, [1, 2, 3]);
    host.send(TAG.STATUS, [], task(1, 'job', 'dreaming'));
  });
  const page = await visitMock(t, host, [
    task(1, 'job', 'dreaming'),
    task(2, 'limited', { limited: { until: 5 } }),
    task(3, 'failed', { exited: { code: 3 } }),
    { ...task(4, 'asker', 'waiting'), question: 'Go on?' },
  ]);
  await sees(page, '#tasks .asks', 'Go on?');
  const states = await page.locator('#tasks .state').allTextContents();
  assert.deepEqual(
    states.map((text) => text.split(' · ')[0]),
    ['waiting', 'unknown', 'unknown', 'exited 3'],
  );
  await sees(page, '#health', 'Live');

  host.send(TAG.GOODBYE, [], { ...LATER, kind: { moved: 'away' }, message: 'the host has moved' });
  await sees(page, '#notice', 'The host has moved.');
});

test("a later host's messages are shown, and its kinds of block are left out", async (t) => {
  const host = new MockHost();
  const [MESSAGE, LATER_KIND] = [3, 40];
  offerTranscript(
    host,
    blocks(
      [MESSAGE, 'first', { ...LATER, id: 'a', role: 'referee', kind: { vote: 1 } }],
      [LATER_KIND, 'not for this page'],
      [MESSAGE, 'last', { id: 'b', role: 'user', kind: 'text' }],
    ),
  );
  const page = await visitMock(t, host, [task(1, 'job', 'dreaming')]);
  await page.locator('#tasks a').click();
  await page.getByRole('tab', { name: 'Conversation' }).click();
  await sees(page, '.message', 'last');
  assert.deepEqual(await page.locator('#conversation .parts > * b').allTextContents(), ['Unknown', 'User']);
  assert.doesNotMatch(await page.locator('#conversation').textContent(), /not for this page/);
});

test('a call that the host lacks is said in words, and the rest goes on', async (t) => {
  const page = await visitMock(t, new MockHost(), [task(1, 'job', 'idle')]);
  await page.locator('#tasks a').click();
  await sees(page, '#notice', "The host's medulla is too old to answer 'snapshot'; upgrade the host.");
  await sees(page, '#task-command', 'run-job');
  await sees(page, '#health', 'Live');
});

test('an unsound answer fails its own call, and none of it is shown', async (t) => {
  const host = new MockHost();
  offerTranscript(host, blocks([0, 'sound'], [0, '\x1b]52;c;aGk=\x07']));
  const page = await visitMock(t, host, [task(1, 'job', 'idle')]);
  await page.locator('#tasks a').click();
  await page.getByRole('tab', { name: 'Output' }).click();
  await sees(page, '#notice', 'an unsound transcript block');
  await sees(page, '#health', 'Live');
  assert.equal(await page.locator('.line').count(), 0);
});

test('leaving a transcript cancels the call that follows it', { timeout: 60_000 }, async (t) => {
  const host = new MockHost();
  offerTranscript(host, blocks([0, 'a line']));
  const [following, cancelled] = [once(host, 'changes'), once(host, 'Cancel')];
  const page = await visitMock(t, host, [task(1, 'job', 'idle')]);
  await page.locator('#tasks a').click();
  await page.getByRole('tab', { name: 'Conversation' }).waitFor();
  await page.getByRole('tab', { name: 'Output' }).click();
  const [{ id }] = await following;
  await page.getByRole('tab', { name: 'Screen' }).click();
  assert.deepEqual(await cancelled, [id]);
});

test('a host of another version is told apart, with the end to upgrade', async (t) => {
  await sees(await visitMock(t, new MockHost([1])), '#notice', 'upgrade the host');
  await sees(await visitMock(t, new MockHost([VERSION + 1, 7])), '#notice', 'upgrade the relay');
});

/** Opens a real share in a page, which gets a second session, `probe.session`, and the modules to use it. */
async function visitWithProbe(t) {
  const sandbox = await Sandbox.open(t);
  await sandbox.run('job', 'echo one');
  const page = await visit(t, await sandbox.share('job'));
  await page.evaluate(async () => {
    const load = (path) => import(new URL(path, document.querySelector('script').src));
    const paths = ['link/connection.js', 'link/url.js', 'wire/calls.js', 'wire/msgpack.js'];
    const probe = (window.probe = Object.assign({}, ...(await Promise.all(paths.map(load)))));
    probe.session = await new Promise((onSession) => {
      const listener = { onSession, onLost() {} };
      probe.keepConnected(probe.parseLink(location.href), listener, new AbortController().signal);
    });
  });
  return page;
}

test("the real host ignores a later page's fields, and refuses its calls one by one", async (t) => {
  const page = await visitWithProbe(t);
  const outcomes = await page.evaluate(async () => {
    const { session, CALLS, struct, string, list } = window.probe;
    const find = (call, query) =>
      session.ask({ ...CALLS.find, ...call }, query, session.signal).then(
        ({ name }) => name,
        ({ message }) => message,
      );
    const later = struct({ moods: list(struct({ of: string })), name: string });
    return [
      await find({ query: later }, { moods: [{ of: 'x' }], name: 'job' }),
      await find({ name: 'divine' }, { name: 'job' }),
      await find({ name: 'kill' }, { name: 'job' }),
      await find({}, { name: 'job' }),
    ];
  });
  assert.deepEqual([outcomes[0], outcomes[3]], ['job', 'job']);
  assert.match(outcomes[1], /too old to answer 'divine'/);
  assert.match(outcomes[2], /only for the owner/);
});

test('the real host forgets the calls that a page abandons', async (t) => {
  const page = await visitWithProbe(t);
  const name = await page.evaluate(async () => {
    const { session, CALLS } = window.probe;
    const find = () => session.ask(CALLS.find, { name: 'job' }, session.signal);
    const waitForEnd = { ...CALLS.snapshot, name: 'wait' };
    const query = { task: (await find()).id, stream: 'output', since: 0, last: null };
    // More than a host keeps open.
    for (let round = 0; round < 300; round++) {
      const waiting = new AbortController();
      const outcome = session.ask(waitForEnd, query, waiting.signal).catch((error) => error);
      await find();
      waiting.abort('abandoned');
      if ((await outcome) !== 'abandoned') throw new Error(`it did not wait: ${await outcome}`);
    }
    return (await find()).name;
  });
  assert.equal(name, 'job');
});
