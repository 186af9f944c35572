// MessagePack with named fields, as rmp-serde writes it. What a later release may add is passed over.

import { Malformed, check } from '../base/errors.js';
import { checked, countedBytes, countedItems, decode, textIn, unit } from './codec.js';

/** @import { Reader } from '../base/bytes.js' */
/** @import { Codec, Value, Variant } from './codec.js' */

/**
 * How a value of one type starts: with a marker that gives a number, which is its length or itself.
 * @typedef {object} Family
 * @property {string} name
 * @property {[first: number, count: number]} [small] The markers that stand for 0, 1, 2 and so on.
 * @property {[marker: number, width: number][]} sized Those that the number follows, in so many bytes.
 */

/** @type {(first: number, widths: number[]) => Family['sized']} */
const markers = (first, widths) => widths.map((width, index) => [first + index, width]);

/** @type {Family} */
const UNSIGNED = { name: 'a whole number', small: [0x00, 128], sized: markers(0xcc, [1, 2, 4, 8]) };
/** @type {Family} */
const BOOLEAN = { name: 'true or false', small: [0xc2, 2], sized: [] };
/** @type {Family} */
const TEXT = { name: 'text', small: [0xa0, 32], sized: markers(0xd9, [1, 2, 4]) };
/** @type {Family} */
const BINARY = { name: 'a byte string', sized: markers(0xc4, [1, 2, 4]) };
/** @type {Family} */
const LIST = { name: 'a list', small: [0x90, 16], sized: markers(0xdc, [2, 4]) };
/** @type {Family} */
const MAP = { name: 'a map', small: [0x80, 16], sized: markers(0xde, [2, 4]) };
/** @type {Family} */
const EXTENSION = { name: 'an extension', sized: markers(0xc7, [1, 2, 4]) };

const NIL = 0xc0;
const FIRST_NEGATIVE = 0xe0;

/** How many bytes follow each other marker: of nil, floats, signed numbers and extensions of a fixed size. */
const FIXED_WIDTHS = new Map([
  [NIL, 0],
  ...markers(0xca, [4, 8]),
  ...markers(0xd0, [1, 2, 4, 8, 2, 3, 5, 9, 17]),
]);

/**
 * The number that the next value starts with. If that is of another family, nothing is read.
 * @type {(family: Family, from: Reader) => number | null}
 */
function readHead({ small: [first, count] = [0, 0], sized }, from) {
  const marker = from.peek();
  if (marker >= first && marker < first + count) return from.byte() - first;
  const width = sized.find(([known]) => known === marker)?.[1];
  if (width === undefined) return null;
  from.byte();
  return from.take(width).reduce((high, byte) => high * 256 + byte, 0);
}

/** @type {(family: Family) => Codec<number>} */
const head = (family) => ({
  read(from) {
    const number = readHead(family, from);
    if (number === null) throw new Malformed(`a value should be ${family.name}`);
    return number;
  },
  write(to, number) {
    const { small: [first, count] = [0, 0], sized } = family;
    if (number < count) return void to.push(first + number);
    const [marker, width] = sized.filter(([, width]) => number < 256 ** width)[0];
    to.push(marker);
    for (let place = width - 1; place >= 0; place--) to.push(Math.floor(number / 256 ** place) % 256);
  },
});

/**
 * Passes over one value of any type. It counts what is to come, so depth costs no stack.
 * @param {Reader} from
 */
function skip(from) {
  for (let values = 1; values > 0; values--) {
    const entries = readHead(MAP, from);
    const inner = entries === null ? readHead(LIST, from) : 2 * entries;
    if (inner === null) skipScalar(from);
    else values += inner;
  }
}

/** @param {Reader} from */
function skipScalar(from) {
  if ((readHead(UNSIGNED, from) ?? readHead(BOOLEAN, from)) !== null) return;
  const length = readHead(TEXT, from) ?? readHead(BINARY, from);
  if (length !== null) return void from.take(length);
  const extension = readHead(EXTENSION, from);
  if (extension !== null) return void from.take(1 + extension);
  const marker = from.byte();
  const width = marker >= FIRST_NEGATIVE ? 0 : FIXED_WIDTHS.get(marker);
  check(width !== undefined, 'a value is of no type');
  from.take(width);
}

/** @param {number} max */
const unsigned = (max) => checked(head(UNSIGNED), (number) => number <= max, 'a number is too large');

export const u8 = unsigned(2 ** 8 - 1);
export const u16 = unsigned(2 ** 16 - 1);
export const u32 = unsigned(2 ** 32 - 1);
/** A number that would lose digits is refused. */
export const u64 = unsigned(Number.MAX_SAFE_INTEGER);

/** @type {Codec<boolean>} */
export const bool = {
  read: (from) => head(BOOLEAN).read(from) === 1,
  write: (to, value) => head(BOOLEAN).write(to, Number(value)),
};

export const bytes = countedBytes(head(BINARY));
export const string = textIn(countedBytes(head(TEXT)));

/** @type {<T>(item: Codec<T>) => Codec<T[]>} */
export const list = (item) => countedItems(head(LIST), item);

/** @type {<T>(item: Codec<T>) => Codec<[T, T]>} */
export const pair = (item) =>
  /** @type {Codec<any>} */ (checked(list(item), ({ length }) => length === 2, 'a pair is not of two'));

/**
 * As a field, it may also be left out.
 * @type {<T>(some: Codec<T>) => Codec<T | null> & { isOptional: true }}
 */
export const option = (some) => ({
  isOptional: true,
  read(from) {
    if (from.peek() !== NIL) return some.read(from);
    from.byte();
    return null;
  },
  write: (to, value) => (value === null ? to.push(NIL) : some.write(to, value)),
});

const entryCount = head(MAP);

/** @param {string} name */
const snakeCase = (name) => name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

/**
 * Its fields have their names in snake case on the wire, and come in any order. Others are ignored.
 * @type {<F extends Record<string, Codec<any>>>(fields: F) => Codec<{ [K in keyof F]: Value<F[K]> }>}
 */
export function struct(fields) {
  const names = new Map(Object.keys(fields).map((name) => [snakeCase(name), name]));
  return {
    read(from) {
      /** @type {any} */
      const value = {};
      for (let left = entryCount.read(from); left > 0; left--) {
        const name = names.get(string.read(from));
        if (name === undefined) skip(from);
        else if (name in value) throw new Malformed(`the field ${snakeCase(name)} is there twice`);
        else value[name] = fields[name].read(from);
      }
      for (const [key, name] of names) {
        if (name in value) continue;
        check('isOptional' in fields[name], `the field ${key} is missing`);
        value[name] = null;
      }
      return value;
    },
    write(to, value) {
      entryCount.write(to, names.size);
      for (const [key, name] of names) {
        string.write(to, key);
        fields[name].write(to, value[name]);
      }
    },
  };
}

/**
 * An enum without fields.
 * @type {<const T extends string>(names: T[]) => Codec<T>}
 */
export const oneOf = (names) =>
  /** @type {Codec<any>} */ (
    checked(string, (name) => names.some((known) => known === name), 'an unknown variant')
  );

/**
 * An enum with fields. A `unit` variant is its name, and any other is a map from that to its value.
 * @type {<V extends Record<string, Codec<any>>>(variants: V) => Codec<Variant<V>>}
 */
export function choice(variants) {
  const tags = oneOf(Object.keys(variants));
  return {
    read(from) {
      const entries = readHead(MAP, from);
      const tag = tags.read(from);
      check(entries === (variants[tag] === unit ? null : 1), 'a variant has the wrong shape');
      return { tag, value: variants[tag].read(from) };
    },
    write(to, { tag, value }) {
      if (variants[tag] !== unit) entryCount.write(to, 1);
      tags.write(to, String(tag));
      variants[tag].write(to, value);
    },
  };
}

/**
 * An enum that can grow: any whole value that `known` cannot read stands for `unknown`.
 * @type {<T, const U>(known: Codec<T>, unknown: U) => Codec<T | U>}
 */
export const open = (known, unknown) => ({
  read(from) {
    const value = from.span(skip);
    try {
      return decode(known, value);
    } catch (error) {
      if (error instanceof Malformed) return unknown;
      throw error;
    }
  },
  write: (to, value) => (value === unknown ? to.push(NIL) : known.write(to, /** @type {any} */ (value))),
});
