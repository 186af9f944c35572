// A mailbox on the relay, kept open by push where a WebSocket can be had and by polling where not.

import { Backoff, Queue, Scope, sleep } from '../base/async.js';
import { Refused, reasonOf } from '../base/errors.js';
import { carryByPolling } from './poll.js';
import { openPush } from './push.js';

/** @import { Bytes } from '../base/bytes.js' */
/** @import { Cursor, Letter, Owner } from '../wire/link.js' */
/** @import { Link } from './url.js' */

/**
 * What both ways of reaching a relay work with.
 * @typedef {object} Line
 * @property {URL} relay
 * @property {Owner} owner
 * @property {Cursor | null} cursor How far polling has come.
 * @property {Queue<Letter>} outbox
 * @property {() => void} opened
 * @property {(payload: Bytes) => void} deliver
 */

/** @typedef {{ tag: 'opened' } | { tag: 'closed', reason: string } | { tag: 'letter', payload: Bytes }} Event */

/** A letter that does not fit is lost, which its session notices. */
const QUEUE = 1024;
const LONGEST_PAUSE_MS = 2000;

export class Mailbox {
  /** @type {Queue<Event>} */
  events = new Queue(QUEUE);
  isOpen = false;
  /** @type {Line} */
  #line;
  #attempt = new AbortController();

  /**
   * @param {Link} link
   * @param {AbortSignal} signal Closes it for good.
   */
  constructor({ relay, address }, signal) {
    this.#line = {
      relay,
      owner: { key: crypto.getRandomValues(new Uint8Array(32)), role: { tag: 'Viewer', value: address } },
      cursor: null,
      outbox: new Queue(QUEUE),
      opened: () => {
        this.isOpen = true;
        this.events.push({ tag: 'opened' });
      },
      deliver: (payload) => this.events.push({ tag: 'letter', payload }),
    };
    this.#keepOpen(signal).catch((error) => signal.aborted || reportError(error));
  }

  /** @param {Bytes} payload */
  send(payload) {
    if (this.isOpen) this.#line.outbox.push({ to: null, payload });
  }

  /** Dials again. A page cannot ping, so a silent host is its only sign of a dead socket. */
  redial() {
    this.isOpen = false;
    this.#attempt.abort(new Error('the host does not answer'));
  }

  /** @param {AbortSignal} signal */
  async #keepOpen(signal) {
    const pause = new Backoff(100, LONGEST_PAUSE_MS);
    for (;;) {
      const began = performance.now();
      this.#attempt = new Scope(signal);
      const error = await this.#carry(this.#attempt.signal).catch((error) => error);
      this.#attempt.abort();
      this.isOpen = false;
      this.#line.outbox.drain();
      this.events.push({ tag: 'closed', reason: reasonOf(error) });
      if (performance.now() - began > LONGEST_PAUSE_MS) pause.reset();
      // Those that lost a relay together should not all come back together.
      await sleep((pause.next() * (1 + Math.random())) / 2, signal);
    }
  }

  /** @param {AbortSignal} signal */
  async #carry(signal) {
    const carryByPush = await openPush(this.#line, signal).catch((error) => {
      if (error instanceof Refused) throw error;
      return this.#pollUntilPush(signal);
    });
    this.#line.cursor = null;
    this.#line.opened();
    return carryByPush();
  }

  /** @param {AbortSignal} signal */
  async #pollUntilPush(signal) {
    const polling = new Scope(signal);
    const regainPush = async () => {
      const pause = new Backoff(1000, 30_000);
      for (;;) {
        await sleep(pause.next(), signal);
        const carry = await openPush(this.#line, signal).catch(() => null);
        if (carry) return carry;
      }
    };
    try {
      return await Promise.race([carryByPolling(this.#line, polling.signal), regainPush()]);
    } finally {
      polling.abort();
    }
  }
}
