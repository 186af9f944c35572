// Byte strings.

import { check } from './errors.js';

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

export const EMPTY = new Uint8Array();

const encoder = new TextEncoder();

/** @param {string} text */
export const utf8 = (text) => encoder.encode(text);

/** @param {Bytes[]} pieces */
export function concat(pieces) {
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** @param {string} text */
export const fromBase64Url = (text) =>
  Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (byte) => byte.charCodeAt(0));

/** @param {Bytes} bytes */
export const toBase64Url = (bytes) =>
  btoa(String.fromCharCode(...bytes))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');

/** Reads bytes from the front, and never past the end. */
export class Reader {
  #bytes;
  #at = 0;

  /** @param {Bytes} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  get left() {
    return this.#bytes.length - this.#at;
  }

  peek() {
    check(this.left > 0, 'it is cut short');
    return this.#bytes[this.#at];
  }

  byte() {
    const byte = this.peek();
    this.#at++;
    return byte;
  }

  /**
   * The bytes that `read` takes.
   * @param {(from: Reader) => void} read
   */
  span(read) {
    const start = this.#at;
    read(this);
    return this.#bytes.subarray(start, this.#at);
  }

  /** @param {number} count */
  take(count) {
    check(count <= this.left, 'it is cut short');
    return this.#bytes.subarray(this.#at, (this.#at += count));
  }
}
