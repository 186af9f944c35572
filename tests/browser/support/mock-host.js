// A host of whatever release a test wants, on the other end of a page's WebSocket.

import { createHash, createPublicKey, diffieHellman, generateKeyPairSync, randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { constants, deflateRawSync } from 'node:zlib';

import * as msgpack from '@msgpack/msgpack';

import { concat, utf8 } from '../../../server/relay/viewer/base/bytes.js';
import { Cipher, SymmetricState } from '../../../server/relay/viewer/link/noise.js';
import { u32 } from '../../../server/relay/viewer/wire/bincode.js';
import { decode, encode } from '../../../server/relay/viewer/wire/codec.js';
import { Done, Envelope, Letter, Packet } from '../../../server/relay/viewer/wire/link.js';
import { Request, VERSION } from '../../../server/relay/viewer/wire/protocol.js';

export const TAG = { FRAME: 0, STATUS: 1, CLOSED: 2, ANSWER: 3, REFUSED: 4, GOODBYE: 5 };

const publicBytes = ({ publicKey }) => Buffer.from(publicKey.export({ format: 'jwk' }).x, 'base64url');

function dh({ privateKey }, theirs) {
  const key = { kty: 'OKP', crv: 'X25519', x: Buffer.from(theirs).toString('base64url') };
  return diffieHellman({ privateKey, publicKey: createPublicKey({ format: 'jwk', key }) });
}

/** Emits each request under its kind, and each call under its name. It refuses a call that nothing hears. */
export class MockHost extends EventEmitter {
  #keys = generateKeyPairSync('x25519');
  #password = randomBytes(16);
  #introduction;
  #socket;
  #session;
  /** Keeps packets in order, since the ciphers are asynchronous. */
  #work = Promise.resolve();

  /** `introduction` is the payload of its half of the handshake. */
  constructor(introduction = [VERSION]) {
    super();
    this.#introduction = Uint8Array.from(introduction);
  }

  /** Its link on a relay, which serves only the page. */
  link(port) {
    const secret = Buffer.concat([publicBytes(this.#keys), this.#password]).toString('base64url');
    return `http://127.0.0.1:${port}/s/${randomBytes(16).toString('base64url')}#${secret}`;
  }

  serve(page) {
    return page.routeWebSocket(/push/, (socket) => {
      this.#socket = socket;
      let isOpen = false;
      socket.onMessage((message) => {
        if (isOpen) return this.#inTurn(() => this.#receive(decode(Packet, decode(Letter, message).payload)));
        isOpen = true;
        socket.send(Buffer.from(encode(Done, { tag: 'Ok', value: null })));
      });
    });
  }

  /** Sends a message: its tag, any compact bytes, and any value with named fields. */
  send(tag, compact, named) {
    const message = concat([[tag], compact, named === undefined ? [] : msgpack.encode(named)]);
    const length = Buffer.alloc(4);
    length.writeUInt32BE(message.length);
    const stretch = deflateRawSync(concat([length, message]), { finishFlush: constants.Z_SYNC_FLUSH });
    this.#inTurn(async () => {
      const nonce = this.#session.sent++;
      this.#post({ tag: 'Data', value: [nonce, await this.#session.sending.encrypt(nonce, stretch)] });
    });
  }

  #inTurn(step) {
    this.#work = this.#work.then(step);
  }

  #post(body) {
    const payload = encode(Packet, { session: this.#session.number, body });
    this.#socket.send(Buffer.from(encode(Envelope, { from: null, payload })));
  }

  async #receive({ session, body }) {
    if (body.tag === 'Hello') return this.#welcome(session, body.value);
    const plaintext = await this.#session.receiving.decrypt(...body.value);
    if (plaintext.length === 0) return;
    const { tag, value } = decode(Request, plaintext);
    if (tag !== 'Call') return this.emit(tag, value);
    const id = encode(u32, value.id);
    const call = {
      id: value.id,
      query: msgpack.decode(value.arguments),
      answer: (answer) => this.send(TAG.ANSWER, id, answer),
      refuse: (refusal) => this.send(TAG.REFUSED, id, refusal),
    };
    if (!this.emit(value.name, call)) call.refuse({ kind: 'unsupported', message: 'no such call' });
  }

  /** The responder's side of the handshake in `noise.js`. */
  async #welcome(number, hello) {
    const state = new SymmetricState();
    const [theirs, sealed] = [hello.subarray(0, 32), hello.subarray(32)];
    await state.mixHash(utf8(`medulla link ${number}`));
    await state.mixHash(publicBytes(this.#keys));
    await state.mixKeyAndHash(createHash('sha256').update(this.#password).digest());
    await state.mixEphemeral(theirs);
    await state.mixKey(dh(this.#keys, theirs));
    await state.mixHash(sealed);

    const own = generateKeyPairSync('x25519');
    await state.mixEphemeral(publicBytes(own));
    await state.mixKey(dh(own, theirs));
    const introduction = await new Cipher(state.k).encrypt(0, this.#introduction, state.h);
    const [receiving, sending] = await state.split();
    this.#session = { number, sending, receiving, sent: 0 };
    this.#post({ tag: 'Welcome', value: concat([publicBytes(own), introduction]) });
  }
}
