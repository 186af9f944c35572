// The initiator of Noise_NKpsk0_25519_AESGCM_SHA256, on WebCrypto. Names follow the Noise specification.
//
//   <- s
//   ...
//   -> psk, e, es
//   <- e, ee

import { EMPTY, concat, utf8 } from '../base/bytes.js';

/** @import { Bytes } from '../base/bytes.js' */
/** @import { Secret } from './url.js' */

/** Exactly as long as a hash, so it is the first one as it stands. */
const PROTOCOL = utf8('Noise_NKpsk0_25519_AESGCM_SHA256');
const KEY_BYTES = 32;

/** @param {Bytes} data */
const sha256 = async (data) => new Uint8Array(await crypto.subtle.digest('SHA-256', data));

/** @type {(key: Bytes, data: Bytes) => Promise<Bytes>} */
async function hmac(key, data) {
  const imported = await crypto.subtle.importKey('raw', key, { name: 'HMAC', hash: 'SHA-256' }, false, [
    'sign',
  ]);
  return new Uint8Array(await crypto.subtle.sign('HMAC', imported, data));
}

/** @type {(chainingKey: Bytes, material: Bytes, count: number) => Promise<Bytes[]>} */
async function hkdf(chainingKey, material, count) {
  const key = await hmac(chainingKey, material);
  /** @type {Bytes[]} */
  const outputs = [];
  while (outputs.length < count) {
    outputs.push(await hmac(key, concat([outputs.at(-1) ?? EMPTY, Uint8Array.of(outputs.length + 1)])));
  }
  return outputs;
}

export async function generateKeyPair() {
  return /** @type {CryptoKeyPair} */ (await crypto.subtle.generateKey('X25519', false, ['deriveBits']));
}

/** @type {(own: CryptoKeyPair, theirs: Bytes) => Promise<Bytes>} */
async function dh({ privateKey }, theirs) {
  const key = await crypto.subtle.importKey('raw', theirs, 'X25519', true, []);
  return new Uint8Array(await crypto.subtle.deriveBits({ name: 'X25519', public: key }, privateKey, 256));
}

/** One direction's key. */
export class Cipher {
  #key;

  /** @param {Bytes} key */
  constructor(key) {
    this.#key = crypto.subtle.importKey('raw', key, 'AES-GCM', false, ['encrypt', 'decrypt']);
  }

  /** @type {(nonce: number, plaintext: Bytes, ad?: Bytes) => Promise<Bytes>} */
  async encrypt(nonce, plaintext, ad = EMPTY) {
    return new Uint8Array(await crypto.subtle.encrypt(gcm(nonce, ad), await this.#key, plaintext));
  }

  /**
   * Rejects what was forged or altered.
   * @type {(nonce: number, ciphertext: Bytes, ad?: Bytes) => Promise<Bytes>}
   */
  async decrypt(nonce, ciphertext, ad = EMPTY) {
    return new Uint8Array(await crypto.subtle.decrypt(gcm(nonce, ad), await this.#key, ciphertext));
  }
}

/** @type {(nonce: number, additionalData: Bytes) => AesGcmParams} */
function gcm(nonce, additionalData) {
  const iv = new DataView(new ArrayBuffer(12));
  iv.setBigUint64(4, BigInt(nonce));
  return { name: 'AES-GCM', iv, additionalData };
}

/** In this pattern each key seals one payload, so every nonce is 0. */
export class SymmetricState {
  h = PROTOCOL;
  ck = PROTOCOL;
  k = EMPTY;

  /** @param {Bytes} data */
  async mixHash(data) {
    this.h = await sha256(concat([this.h, data]));
  }

  /** @param {Bytes} material */
  async mixKey(material) {
    [this.ck, this.k] = await hkdf(this.ck, material, 2);
  }

  /** @param {Bytes} psk */
  async mixKeyAndHash(psk) {
    const [ck, hashed, k] = await hkdf(this.ck, psk, 3);
    [this.ck, this.k] = [ck, k];
    await this.mixHash(hashed);
  }

  /**
   * With a pre-shared key, an ephemeral key goes into both.
   * @param {Bytes} key
   */
  async mixEphemeral(key) {
    await this.mixHash(key);
    await this.mixKey(key);
  }

  /** The initiator's cipher for sending, then the responder's. */
  async split() {
    return (await hkdf(this.ck, EMPTY, 2)).map((key) => new Cipher(key));
  }
}

/**
 * Starts a handshake. `finish` takes the host's half, and rejects any but the answer to this `hello`.
 * @param {Secret} secret
 * @param {Bytes} prologue
 * @param {Bytes} payload
 */
export async function greet({ hostPublic, password }, prologue, payload) {
  const state = new SymmetricState();
  const e = await generateKeyPair();
  const ePublic = new Uint8Array(await crypto.subtle.exportKey('raw', e.publicKey));
  await state.mixHash(prologue);
  await state.mixHash(hostPublic);
  await state.mixKeyAndHash(await sha256(password));
  await state.mixEphemeral(ePublic);
  await state.mixKey(await dh(e, hostPublic));
  const sealed = await new Cipher(state.k).encrypt(0, payload, state.h);
  await state.mixHash(sealed);

  /** @param {Bytes} welcome */
  async function finish(welcome) {
    const re = welcome.subarray(0, KEY_BYTES);
    await state.mixEphemeral(re);
    await state.mixKey(await dh(e, re));
    const payload = await new Cipher(state.k).decrypt(0, welcome.subarray(KEY_BYTES), state.h);
    const [sending, receiving] = await state.split();
    return { payload, sending, receiving };
  }

  return { hello: concat([ePublic, sealed]), finish };
}
