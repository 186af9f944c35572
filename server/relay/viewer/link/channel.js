// One handshake, then numbered packets that must all arrive, in order.

import { EMPTY, utf8 } from '../base/bytes.js';
import { Fatal } from '../base/errors.js';
import { decode, encode } from '../wire/codec.js';
import { Packet } from '../wire/link.js';
import { Introduction, VERSION } from '../wire/protocol.js';
import { greet } from './noise.js';

/** @import { Queue } from '../base/async.js' */
/** @import { Bytes } from '../base/bytes.js' */
/** @import { Body } from '../wire/link.js' */
/** @import { Mailbox } from './mailbox.js' */
/** @import { Cipher } from './noise.js' */
/** @import { Secret } from './url.js' */

/** An empty packet follows a burst this closely. If the burst's last packet was lost, that shows it. */
const TRAILER_MS = 1000;
/** Empty packets then come this far apart, and a peer that misses one by much is taken for dead. */
const KEEPALIVE_MS = 12_000;
const SILENCE_MS = 17_000;

/** The host could not decrypt the hello. */
export class Rejected extends Error {}

/** Nothing came in time. */
export class Silence extends Error {}

export class Channel {
  /** When the host last proved to be there. */
  heardAt = Date.now();
  #mailbox;
  #session;

  /**
   * @param {Mailbox} mailbox
   * @param {number} session Tells this channel's packets from stragglers of earlier ones.
   */
  constructor(mailbox, session) {
    this.#mailbox = mailbox;
    this.#session = session;
  }

  /**
   * @param {Secret} secret
   * @param {number} patience
   * @param {AbortSignal} signal
   */
  async handshake(secret, patience, signal) {
    const { hello, finish } = await greet(
      secret,
      utf8(`medulla link ${this.#session}`),
      encode(Introduction, { version: VERSION, more: EMPTY }),
    );
    this.#send({ tag: 'Hello', value: hello });
    const body = await this.#receive(performance.now() + patience, signal);
    if (body.tag === 'Reject') throw new Rejected('the host does not accept this link');
    const keys = body.tag === 'Welcome' && (await finish(body.value).catch(() => null));
    if (!keys) throw new Error("the host's welcome was lost on the way");
    const { version } = decode(Introduction, keys.payload);
    if (version < VERSION) throw new Fatal("the host's medulla is too old for this page; upgrade the host");
    if (version > VERSION) throw new Fatal("this page is too old for the host's medulla; upgrade the relay");
    return keys;
  }

  /**
   * Sends each plaintext in a packet of its own, with keepalives between.
   * @param {Cipher} cipher
   * @param {Queue<Bytes>} outbox
   * @param {AbortSignal} signal
   * @returns {Promise<never>}
   */
  async sendAll(cipher, outbox, signal) {
    for (let nonce = 0, pause = TRAILER_MS; ; nonce++) {
      const plaintext = (await outbox.nextWithin(pause, signal)) ?? EMPTY;
      this.#send({ tag: 'Data', value: [nonce, await cipher.encrypt(nonce, plaintext)] });
      pause = plaintext.length > 0 ? TRAILER_MS : KEEPALIVE_MS;
    }
  }

  /**
   * Hands over each plaintext, until the channel is lost.
   * @param {Cipher} cipher
   * @param {(plaintext: Bytes) => Promise<void>} take
   * @param {AbortSignal} signal
   * @returns {Promise<never>}
   */
  async receiveAll(cipher, take, signal) {
    for (let expected = 0, deadline = performance.now() + SILENCE_MS; ;) {
      const body = await this.#receive(deadline, signal);
      if (body.tag === 'Reset') throw new Error('the host ended the session');
      if (body.tag !== 'Data') continue;
      const [nonce, ciphertext] = body.value;
      // What is forged or repeated is dropped; only the host can prove that there is a gap.
      const plaintext = nonce >= expected && (await cipher.decrypt(nonce, ciphertext).catch(() => null));
      if (!plaintext) continue;
      if (nonce > expected++) throw new Error('a message was lost on the way');
      this.heardAt = Date.now();
      deadline = performance.now() + SILENCE_MS;
      await take(plaintext);
    }
  }

  /** @param {Body} body */
  #send(body) {
    this.#mailbox.send(encode(Packet, { session: this.#session, body }));
  }

  /**
   * @param {number} deadline
   * @param {AbortSignal} signal
   */
  async #receive(deadline, signal) {
    for (;;) {
      const left = deadline - performance.now();
      const event = await this.#mailbox.events.nextWithin(Math.max(left, 0), signal);
      if (event?.tag === 'closed') throw new Error(event.reason);
      if (event?.tag === 'letter') {
        if (event.payload.length === 0) {
          throw new Error('the share is not on the relay: it has ended, or its host is offline');
        }
        const packet = readPacket(event.payload);
        if (packet?.session === this.#session) return packet.body;
      }
      if (!event || left <= 0) throw new Silence('the host does not answer');
    }
  }
}

/**
 * The relay may have damaged it, which is no reason to give up on the host.
 * @param {Bytes} payload
 */
function readPacket(payload) {
  try {
    return decode(Packet, payload);
  } catch {
    return null;
  }
}
