// The viewer protocol on one channel: calls paired with their answers, and screen streams.

import { Queue, Scope, onAbort } from '../base/async.js';
import { EMPTY } from '../base/bytes.js';
import { Fatal, Refused, check } from '../base/errors.js';
import { decode, encode } from '../wire/bincode.js';
import { ANSWER_TO, Reply, Request } from '../wire/protocol.js';
import { Inflater } from './inflater.js';

/** @import { Bytes } from '../base/bytes.js' */
/** @import { Answer, Query } from '../wire/protocol.js' */
/** @import { Frame } from '../wire/screen.js' */
/** @import { Channel } from './channel.js' */
/** @import { Cipher } from './noise.js' */
/** @typedef {{ onFrame(frame: Frame): void, onClosed(reason: string): void }} Watcher */

/** A long poll cannot be withdrawn, and a host allows 256. A new session sheds the abandoned ones. */
const MAX_CALLS = 128;

/** A hidden tab's timers may be a minute late, so after this long the host's packets prompt a keepalive. */
const QUIET_MS = 4000;

export class Session {
  #channel;
  #scope;
  /** @type {Queue<Bytes>} */
  #outbox = new Queue();
  #spokeAt = 0;
  #lastCall = 0;
  /** @type {Map<number, (outcome: { tag: 'Ok', value: Answer } | { tag: 'Err', value: string }) => void>} */
  #calls = new Map();
  /** @type {Map<number, Watcher>} By task. */
  watchers = new Map();

  /**
   * @param {Channel} channel
   * @param {AbortSignal} parent
   */
  constructor(channel, parent) {
    this.#channel = channel;
    this.#scope = new Scope(parent);
  }

  /** Aborts when the session is over. */
  get signal() {
    return this.#scope.signal;
  }

  get heardAt() {
    return this.#channel.heardAt;
  }

  /**
   * Carries the session, and throws why it ended.
   * @param {{ sending: Cipher, receiving: Cipher }} keys
   */
  async run({ sending, receiving }) {
    /** @param {unknown} error */
    const end = (error) => this.#scope.abort(error);
    const inflater = new Inflater((message) => this.#dispatch(decode(Reply, message)), end);
    /** @param {Bytes} plaintext */
    const take = async (plaintext) => {
      if (performance.now() - this.#spokeAt > QUIET_MS) this.#say(EMPTY);
      if (plaintext.length > 0) await inflater.push(plaintext);
    };
    this.#channel.sendAll(sending, this.#outbox, this.signal).catch(end);
    const loss = await this.#channel.receiveAll(receiving, take, this.signal).catch((error) => error);
    // A goodbye comes just before the end, and says more.
    await inflater.settle();
    end(loss);
    throw this.signal.reason;
  }

  /** @param {Request} request */
  send(request) {
    this.#say(encode(Request, request));
  }

  /**
   * @template {keyof typeof ANSWER_TO} Q
   * @param {Q} tag
   * @param {Extract<Query, { tag: Q }>['value']} value
   * @param {AbortSignal} signal The session's own, or that of a scope within it.
   * @returns {Promise<Extract<Answer, { tag: (typeof ANSWER_TO)[Q] }>['value']>}
   */
  ask(tag, value, signal) {
    return new Promise((resolve, reject) => {
      if (this.#calls.size >= MAX_CALLS) this.#scope.abort(new Error('too many calls are open'));
      signal.throwIfAborted();
      const detach = onAbort(signal, () => reject(signal.reason));
      this.#calls.set(++this.#lastCall, (outcome) => {
        detach();
        if (outcome.tag === 'Err') return reject(new Refused(outcome.value));
        check(outcome.value.tag === ANSWER_TO[tag], 'an answer to another question');
        resolve(/** @type {any} */ (outcome.value.value));
      });
      this.send({ tag: 'Call', value: [this.#lastCall, /** @type {Query} */ ({ tag, value })] });
    });
  }

  /** @param {Bytes} plaintext */
  #say(plaintext) {
    this.#spokeAt = performance.now();
    this.#outbox.push(plaintext);
  }

  /** @param {Reply} reply */
  #dispatch({ tag, value }) {
    switch (tag) {
      case 'Frame':
        return this.watchers.get(value[0])?.onFrame(value[1]);
      case 'Closed':
        return this.watchers.get(value[0])?.onClosed(value[1]);
      case 'Answer':
        this.#calls.get(value[0])?.(value[1]);
        return void this.#calls.delete(value[0]);
      case 'Goodbye':
        throw new Fatal(value);
      case 'Status':
        return; // The roster says the same, and for every task.
    }
  }
}
