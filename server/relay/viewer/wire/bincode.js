// The standard configuration of bincode 2, for what is compact and fixed.

import { check } from '../base/errors.js';
import { countedBytes, countedItems, rest, textIn } from './codec.js';

/** @import { Bytes } from '../base/bytes.js' */
/** @import { Codec, Value, Variant } from './codec.js' */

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
export const fixedBytes = (length) => ({ read: (from) => from.take(length), write: rest.write });

export const bytes = countedBytes(u64);
export const string = textIn(bytes);

/**
 * An enum without fields. If it can grow, `unknown` stands for each later variant.
 * @type {<const T>(values: T[], unknown?: T) => Codec<T>}
 */
export const oneOf = (values, unknown) => ({
  read(from) {
    const value = values.at(u32.read(from)) ?? unknown;
    check(value !== undefined, 'an unknown variant');
    return value;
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
export const vec = (item) => countedItems(u64, item);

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
