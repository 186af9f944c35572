// A session's replies form one deflate stream. In it, each is a 32-bit big-endian length and that many bytes.

import { EMPTY, concat } from '../base/bytes.js';
import { Fatal, Malformed, check } from '../base/errors.js';

/** @import { Bytes } from '../base/bytes.js' */

/** Holds a frame of the largest screen with a new colour in every cell, and still fits a phone decoded. */
const MAX_MESSAGE = 16 << 20;
const HEADER_BYTES = 4;

export class Inflater {
  #writer;
  /** @type {Bytes[]} */
  #chunks = [];
  #buffered = 0;
  /** @type {number | null} The length of the message that is coming in, once its header has. */
  #length = null;

  /**
   * @param {(message: Bytes) => void} onMessage
   * @param {(error: Fatal) => void} onError Gets what is wrong with the stream, or what `onMessage` threw.
   */
  constructor(onMessage, onError) {
    const { readable, writable } = new DecompressionStream('deflate-raw');
    const reader = readable.getReader();
    this.#writer = writable.getWriter();
    this.#read(reader, onMessage).catch((error) => {
      onError(error instanceof Fatal ? error : new Malformed(String(error)));
      reader.cancel().catch(() => {});
    });
  }

  /**
   * Takes in one packet's worth. Failures go to `onError`.
   * @param {Bytes} bytes
   */
  async push(bytes) {
    await this.#writer.write(bytes).catch(() => {});
  }

  /** Waits until every whole message so far is handed over: a stream takes no write before that. */
  async settle() {
    await this.push(EMPTY);
  }

  /**
   * @param {ReadableStreamDefaultReader<Bytes>} reader
   * @param {(message: Bytes) => void} onMessage
   */
  async #read(reader, onMessage) {
    for (;;) {
      const { done, value } = await reader.read();
      if (done) return;
      this.#chunks.push(value);
      this.#buffered += value.length;
      while (this.#buffered >= (this.#length ?? HEADER_BYTES)) {
        const bytes = this.#take(this.#length ?? HEADER_BYTES);
        if (this.#length === null) {
          this.#length = new DataView(bytes.buffer, bytes.byteOffset).getUint32(0);
          check(this.#length <= MAX_MESSAGE, 'a reply is too large');
        } else {
          this.#length = null;
          onMessage(bytes);
        }
      }
    }
  }

  /** @param {number} count */
  #take(count) {
    const bytes = this.#chunks.length === 1 ? this.#chunks[0] : concat(this.#chunks);
    this.#chunks = [bytes.subarray(count)];
    this.#buffered -= count;
    return bytes.subarray(0, count);
  }
}
