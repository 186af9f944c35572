// The protocol on one channel: calls paired with their answers, and screen streams.

import { Queue, Scope, onAbort } from '../base/async.js';
import { EMPTY } from '../base/bytes.js';
import { Fatal, Refused, reasonOf } from '../base/errors.js';
import { decode, encode } from '../wire/codec.js';
import { Reply, Request } from '../wire/protocol.js';
import { Inflater } from './inflater.js';

/** @import { Bytes } from '../base/bytes.js' */
/** @import { Call } from '../wire/calls.js' */
/** @import { Refusal } from '../wire/protocol.js' */
/** @import { Frame } from '../wire/screen.js' */
/** @import { Channel } from './channel.js' */
/** @import { Cipher } from './noise.js' */
/** @typedef {{ onFrame(frame: Frame): void, onClosed(reason: string): void }} Watcher */
/** @typedef {{ onAnswer(answer: Bytes): void, onRefused(refusal: Refusal): void }} Asker */

/** A hidden tab's timers may be a minute late, so after this long the host's packets prompt a keepalive. */
const QUIET_MS = 4000;

export class Session {
  #channel;
  #scope;
  /** @type {Queue<Bytes>} */
  #outbox = new Queue();
  #spokeAt = 0;
  #lastCall = 0;
  /** @type {Map<number, Asker>} By the id of the call. */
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
   * Makes a call. An answer that cannot be read fails that call alone.
   * @template Q, A
   * @param {Call<Q, A>} call
   * @param {NoInfer<Q>} query
   * @param {AbortSignal} signal Cancels it. The session's own, or that of a scope within it.
   * @returns {Promise<A>}
   */
  async ask(call, query, signal) {
    const answer = await this.#exchange(call.name, encode(call.query, query), signal);
    try {
      return decode(call.answer, answer);
    } catch (error) {
      throw new Refused(`the host's answer cannot be read (${reasonOf(error)})`);
    }
  }

  /** @type {(name: string, query: Bytes, signal: AbortSignal) => Promise<Bytes>} */
  async #exchange(name, query, signal) {
    signal.throwIfAborted();
    const id = ++this.#lastCall;
    const { promise, resolve, reject } = /** @type {PromiseWithResolvers<Bytes>} */ (Promise.withResolvers());
    this.#calls.set(id, { onAnswer: resolve, onRefused: (refusal) => reject(refused(name, refusal)) });
    this.send({ tag: 'Call', value: { id, name, arguments: query } });
    const detach = onAbort(signal, () => {
      this.send({ tag: 'Cancel', value: id });
      reject(signal.reason);
    });
    try {
      return await promise;
    } finally {
      detach();
      this.#calls.delete(id);
    }
  }

  /** @param {Bytes} plaintext */
  #say(plaintext) {
    this.#spokeAt = performance.now();
    this.#outbox.push(plaintext);
  }

  /** @param {Reply | null} reply */
  #dispatch(reply) {
    if (!reply) return; // It is of a kind that a later release has added.
    const { tag, value } = reply;
    switch (tag) {
      case 'Frame':
        return this.watchers.get(value[0])?.onFrame(value[1]);
      case 'Closed':
        return this.watchers.get(value.task)?.onClosed(value.refusal.message);
      case 'Answer':
        return this.#calls.get(value[0])?.onAnswer(value[1]);
      case 'Refused':
        return this.#calls.get(value[0])?.onRefused(value[1]);
      case 'Goodbye':
        throw new Fatal(value.message);
      case 'Status':
        return; // The roster says the same, and for every task.
    }
  }
}

/** @type {(call: string, refusal: Refusal) => Refused} */
function refused(call, { kind, message }) {
  if (kind !== 'unsupported') return new Refused(message);
  return new Refused(`the host's medulla is too old to answer '${call}'; upgrade the host`);
}
