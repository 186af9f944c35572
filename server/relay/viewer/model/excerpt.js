// The stretch of a transcript that the page holds: every part whose seq is in one range.

import { check } from '../base/errors.js';

/** @import { Block, Message } from '../wire/block.js' */

/**
 * A line, a piece of a very long one, or a message. A change replaces the object.
 * @typedef {object} Part
 * @property {number | string} id
 * @property {number} seq
 * @property {number} rev
 * @property {number} createdAt
 * @property {string} text With SGR sequences.
 * @property {boolean} continues
 * @property {Message | null} message
 */

/** Past either limit, the excerpt is cut back to three quarters of both. */
export const MAX_PARTS = 3000;
const MAX_CHARS = 2 << 20;

/** Far more than an honest host's page of empty lines, all of which is held until it is trimmed. */
const MAX_UNTRIMMED = 2_000_000;

export class Excerpt {
  /** @type {Map<Part['id'], Part>} */
  #parts = new Map();
  /** The first seq in range. */
  from = 0;
  /** The first seq past it, or `Infinity` while it reaches the end of the transcript. */
  before = Infinity;

  /** Its parts, in order. */
  parts() {
    return [...this.#parts.values()].sort((a, b) => a.seq - b.seq);
  }

  /**
   * Upserts parts by id, and drops those that were retracted or have moved out of range.
   * @param {Block[]} blocks
   */
  fold(blocks) {
    for (const block of blocks) {
      if (block.kind === 'Removed') this.#parts.clear();
      const isKept = block.kind === 'Output' || block.kind === 'Message';
      for (const part of partsOf(block)) {
        check(this.#parts.size < MAX_UNTRIMMED, 'too many lines in one page');
        if (part.rev <= (this.#parts.get(part.id)?.rev ?? -1)) continue;
        if (isKept && part.seq >= this.from && part.seq < this.before) this.#parts.set(part.id, part);
        else this.#parts.delete(part.id);
      }
    }
  }

  /**
   * Takes in the excerpt that lies next to it at one side. If they do not meet, only that one stays.
   * @param {Excerpt} other
   * @param {'start' | 'end'} side
   */
  join(other, side) {
    if (other.from > this.before) {
      this.#parts.clear();
      this.from = other.from;
    }
    if (side === 'start') this.from = other.from;
    else this.before = other.before;
    for (const [id, part] of other.#parts) this.#parts.set(id, part);
    this.trim(side);
  }

  /**
   * Keeps within the limits, by narrowing the range.
   * @param {'start' | 'end'} keep The side that the reader is nearer to.
   */
  trim(keep) {
    const parts = keep === 'start' ? this.parts() : this.parts().reverse();
    if (countWithin(parts, 1) === parts.length) return;
    this.#drop(parts.slice(countWithin(parts, 0.75)), keep);
  }

  /**
   * Keeps within the limits, without losing what is being read at `seq`.
   * @param {number} seq
   */
  trimAround(seq) {
    const parts = this.parts();
    if (countWithin(parts, 1) === parts.length) return;
    const earlier = parts.filter((part) => part.seq < seq).reverse();
    this.#drop(earlier.slice(countWithin(earlier, 0.25)), 'end');
    this.trim('start');
  }

  /**
   * @param {Part[]} dropped All the parts beyond some point, from the nearest.
   * @param {'start' | 'end'} keep
   */
  #drop(dropped, keep) {
    if (dropped.length === 0) return;
    for (const { id } of dropped) this.#parts.delete(id);
    if (keep === 'start') this.before = dropped[0].seq;
    else this.from = dropped[0].seq + 1;
  }
}

/**
 * How many parts from the front fit in a share of the limits. The first always does.
 * @type {(parts: Part[], share: number) => number}
 */
export function countWithin(parts, share) {
  let chars = 0;
  const over = parts.findIndex(
    ({ text }, index) => (chars += text.length) > MAX_CHARS * share || index >= MAX_PARTS * share,
  );
  return over < 0 ? parts.length : Math.max(over, 1);
}

/**
 * @param {Block} block
 * @returns {Generator<Part>}
 */
export function* partsOf({ id, seq, rev, stamps, text, continues, message }) {
  let index = 0;
  let at = 0;
  for (const { count, createdAt } of stamps) {
    for (const stop = index + count; index < stop; index++) {
      const end = message ? text.length - 1 : text.indexOf('\n', at);
      yield {
        id: message?.id ?? id + index,
        seq: seq + index,
        rev: rev + index,
        createdAt,
        text: text.slice(at, end),
        continues: continues && end === text.length - 1,
        message,
      };
      at = end + 1;
    }
  }
}
