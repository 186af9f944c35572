// What the two encodings share. Their codecs compose the way Rust's types do, and with each other.
// A message's JSDoc type is inferred from its codec, so the two cannot disagree.

import { Reader, utf8 } from '../base/bytes.js';
import { Malformed, check } from '../base/errors.js';

/** @import { Bytes } from '../base/bytes.js' */
/** @template T @typedef {{ read(from: Reader): T, write(to: number[], value: T): void }} Codec */
/** @template C @typedef {C extends Codec<infer T> ? T : never} Value */
/** @template V @typedef {{ [K in keyof V]: { tag: K, value: Value<V[K]> } }[keyof V]} Variant */

/** @type {<T>(codec: Codec<T>, value: NoInfer<T>) => Bytes} */
export function encode(codec, value) {
  /** @type {number[]} */
  const bytes = [];
  codec.write(bytes, value);
  return Uint8Array.from(bytes);
}

/** @type {<T>(codec: Codec<T>, bytes: Bytes) => T} */
export function decode(codec, bytes) {
  const reader = new Reader(bytes);
  const value = codec.read(reader);
  check(reader.left === 0, 'bytes are left over');
  return value;
}

/** @type {Codec<null>} */
export const unit = { read: () => null, write() {} };

/**
 * All the bytes that are left, as they are.
 * @type {Codec<Bytes>}
 */
export const rest = {
  read: (from) => from.take(from.left),
  write: (to, value) => value.forEach((byte) => to.push(byte)),
};

/**
 * Bytes, after their count.
 * @type {(length: Codec<number>) => Codec<Bytes>}
 */
export const countedBytes = (length) => ({
  read: (from) => from.take(length.read(from)),
  write(to, value) {
    length.write(to, value.length);
    rest.write(to, value);
  },
});

/**
 * Items, after their count.
 * @type {<T>(length: Codec<number>, item: Codec<T>) => Codec<T[]>}
 */
export const countedItems = (length, item) => ({
  read(from) {
    const count = length.read(from);
    check(count <= from.left, 'a list is longer than its message');
    return Array.from({ length: count }, () => item.read(from));
  },
  write(to, values) {
    length.write(to, values.length);
    values.forEach((value) => item.write(to, value));
  },
});

const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** @type {(bytes: Codec<Bytes>) => Codec<string>} */
export const textIn = (bytes) => ({
  read(from) {
    const encoded = bytes.read(from);
    try {
      return decoder.decode(encoded);
    } catch {
      throw new Malformed('text is not UTF-8');
    }
  },
  write: (to, value) => bytes.write(to, utf8(value)),
});

/**
 * A value of one encoding, inside a byte string of the other.
 * @type {<T>(bytes: Codec<Bytes>, codec: Codec<T>) => Codec<T>}
 */
export const inside = (bytes, codec) => ({
  read: (from) => decode(codec, bytes.read(from)),
  write: (to, value) => bytes.write(to, encode(codec, value)),
});

/**
 * A type with a rule that is checked as it is read, like serde's `try_from`.
 * @type {<T>(codec: Codec<T>, isValid: (value: T) => boolean, otherwise: string) => Codec<T>}
 */
export const checked = (codec, isValid, otherwise) => ({
  read(from) {
    const value = codec.read(from);
    check(isValid(value), otherwise);
    return value;
  },
  write: codec.write,
});
