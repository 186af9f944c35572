// The standard configuration of bincode 2, as codecs that compose the way Rust's types do.
// A message's JSDoc type is inferred from its codec, so the two cannot disagree.

import { Reader, utf8 } from '../base/bytes.js';
import { Malformed, check } from '../base/errors.js';

/** @import { Bytes } from '../base/bytes.js' */
/** @template T @typedef {{ read(from: Reader): T, write(to: number[], value: T): void }} Codec */
/** @template C @typedef {C extends Codec<infer T> ? T : never} Value */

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

/** @type {Codec<number>} */
export const u8 = { read: (from) => from.byte(), write: (to, value) => to.push(value) };

/** A first byte of 251, 252 or 253 announces 2, 4 or 8 more, lowest first. */
const FIRST_MARKER = 251;

/** @type {(max: number) => Codec<number>} */
const varint = (max) => ({
  read(from) {
    const first = from.byte();
    if (first < FIRST_MARKER) return first;
    check(first <= FIRST_MARKER + 2, 'a number is too large');
    const value = from.take(2 << (first - FIRST_MARKER)).reduceRight((high, byte) => high * 256 + byte, 0);
    check(value <= max, 'a number is too large');
    return value;
  },
  write(to, value) {
    if (value < FIRST_MARKER) return void to.push(value);
    const step = value < 2 ** 16 ? 0 : value < 2 ** 32 ? 1 : 2;
    to.push(FIRST_MARKER + step);
    for (let place = 0; place < 2 << step; place++) to.push(Math.floor(value / 256 ** place) % 256);
  },
});

export const u16 = varint(2 ** 16 - 1);
export const u32 = varint(2 ** 32 - 1);
/** Ids have 48 bits and times are in milliseconds, so a number that would lose digits is refused. */
export const u64 = varint(Number.MAX_SAFE_INTEGER);

/** @type {(length: number) => Codec<Bytes>} */
export const fixedBytes = (length) => ({
  read: (from) => from.take(length),
  write: (to, value) => value.forEach((byte) => to.push(byte)),
});

/** @type {Codec<Bytes>} */
export const bytes = {
  read: (from) => from.take(u64.read(from)),
  write(to, value) {
    u64.write(to, value.length);
    value.forEach((byte) => to.push(byte));
  },
};

const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** @type {Codec<string>} */
export const string = {
  read(from) {
    const encoded = bytes.read(from);
    try {
      return decoder.decode(encoded);
    } catch {
      throw new Malformed('text is not UTF-8');
    }
  },
  write: (to, value) => bytes.write(to, utf8(value)),
};

/**
 * An enum without fields.
 * @type {<const T>(values: T[]) => Codec<T>}
 */
export const oneOf = (values) => ({
  read(from) {
    const index = u32.read(from);
    check(index < values.length, 'an unknown variant');
    return values[index];
  },
  write: (to, value) => u32.write(to, values.indexOf(value)),
});

export const bool = oneOf([false, true]);

/** @type {<T>(some: Codec<T>) => Codec<T | null>} */
export const option = (some) => ({
  read: (from) => (bool.read(from) ? some.read(from) : null),
  write(to, value) {
    bool.write(to, value !== null);
    if (value !== null) some.write(to, value);
  },
});

/** @type {<T>(item: Codec<T>) => Codec<T[]>} */
export const vec = (item) => ({
  read(from) {
    const length = u64.read(from);
    check(length <= from.left, 'a list is longer than its message');
    return Array.from({ length }, () => item.read(from));
  },
  write(to, values) {
    u64.write(to, values.length);
    values.forEach((value) => item.write(to, value));
  },
});

/** @type {<const C extends Codec<any>[]>(...items: C) => Codec<{ [I in keyof C]: Value<C[I]> }>} */
export const tuple = (...items) => ({
  read: (from) => /** @type {any} */ (items.map((item) => item.read(from))),
  write: (to, values) => items.forEach((item, index) => item.write(to, values[index])),
});

/** @type {<F extends Record<string, Codec<any>>>(fields: F) => Codec<{ [K in keyof F]: Value<F[K]> }>} */
export function struct(fields) {
  const entries = Object.entries(fields);
  return {
    read(from) {
      /** @type {any} */
      const value = {};
      for (const [name, field] of entries) value[name] = field.read(from);
      return value;
    },
    write: (to, value) => entries.forEach(([name, field]) => field.write(to, value[name])),
  };
}

/** @template V @typedef {{ [K in keyof V]: { tag: K, value: Value<V[K]> } }[keyof V]} Variant */

/**
 * An enum with fields.
 * @type {<V extends Record<string, Codec<any>>>(variants: V) => Codec<Variant<V>>}
 */
export function choice(variants) {
  const tags = oneOf(Object.keys(variants));
  return {
    read(from) {
      const tag = tags.read(from);
      return { tag, value: variants[tag].read(from) };
    },
    write(to, { tag, value }) {
      tags.write(to, String(tag));
      variants[tag].write(to, value);
    },
  };
}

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
