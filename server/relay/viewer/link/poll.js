// Carries letters in HTTP requests.

import { Scope, sleep } from '../base/async.js';
import { concat } from '../base/bytes.js';
import { check } from '../base/errors.js';
import { decode, encode } from '../wire/codec.js';
import { Done, MAX_BATCH, MAX_BODY, Poll, Polled, Post, unwrap } from '../wire/link.js';

/** @import { Bytes } from '../base/bytes.js' */
/** @import { Line } from './mailbox.js' */

/** The relay holds a poll for 20 s. */
const PATIENCE_MS = 35_000;
const RETRY_MS = 100;

/**
 * Polls and posts until either fails.
 * @param {Line} line
 * @param {AbortSignal} signal
 * @returns {Promise<never>}
 */
export async function carryByPolling(line, signal) {
  /** @param {Line['cursor']} cursor */
  async function poll(cursor) {
    const body = encode(Poll, { owner: line.owner, cursor, limit: MAX_BATCH });
    return twice(async () => unwrap(decode(Polled, await request(line, 'v1/poll', body, signal))), signal);
  }

  // Without a cursor the relay answers at once.
  let batch = await poll(null);
  line.opened();

  /** @returns {Promise<never>} */
  async function receive() {
    for (;;) {
      const { after, envelopes } = batch;
      const seen = line.cursor?.series === after.series ? Math.max(line.cursor.id, after.id) : after.id;
      line.cursor = { series: after.series, id: Math.max(seen, after.id + envelopes.length) };
      for (const { payload } of envelopes.slice(seen - after.id)) line.deliver(payload);
      batch = await poll(line.cursor);
    }
  }

  /** @returns {Promise<never>} */
  async function send() {
    for (;;) {
      const letters = [await line.outbox.next(signal), ...line.outbox.drain(MAX_BATCH - 1)];
      const body = encode(Post, { owner: line.owner, letters });
      await twice(async () => unwrap(decode(Done, await request(line, 'v1/post', body, signal))), signal);
    }
  }

  return Promise.race([receive(), send()]);
}

/**
 * Repeating a request is safe: a cursor means the same twice, and sessions drop repeated letters.
 * @type {<T>(attempt: () => Promise<T>, signal: AbortSignal) => Promise<T>}
 */
const twice = (attempt, signal) => attempt().catch(() => sleep(RETRY_MS, signal).then(attempt));

/**
 * @param {Line} line
 * @param {string} path
 * @param {Bytes} body
 * @param {AbortSignal} parent
 */
async function request(line, path, body, parent) {
  const scope = new Scope(parent);
  const patience = setTimeout(() => scope.abort(), PATIENCE_MS);
  try {
    const url = new URL(path, line.relay);
    const response = await fetch(url, { method: 'POST', body, redirect: 'error', signal: scope.signal });
    check(response.ok && response.body, `HTTP ${response.status}`);
    return await readBounded(response.body.getReader());
  } catch (cause) {
    throw new Error('the relay cannot be reached', { cause });
  } finally {
    clearTimeout(patience);
    scope.abort();
  }
}

/** @param {ReadableStreamDefaultReader<Bytes>} reader */
async function readBounded(reader) {
  const chunks = [];
  for (let length = 0; ;) {
    const { done, value } = await reader.read();
    if (done) return concat(chunks);
    check((length += value.length) <= MAX_BODY, 'an answer is too large');
    chunks.push(value);
  }
}
