// The viewer's end of a screen stream: a copy that only ever holds states that the task had.

import { apply } from './screen.js';

/** @import { Frame, Patch } from '../wire/screen.js' */
/** @import { Screen } from './screen.js' */

export class Replica {
  /** @type {Screen | null} */
  screen = null;
  /** The last frame applied. */
  #epoch = -1;
  #seq = -1;
  /** The epoch whose gap has been reported. */
  #reported = -1;

  /**
   * @param {Frame} frame
   * @returns {'Applied' | 'Ignored' | 'Resync'} What the viewer must do about it.
   */
  receive({ epoch, seq, baseSeq, patch }) {
    if (epoch < this.#epoch || (epoch === this.#epoch && seq <= this.#seq)) return 'Ignored';
    if (baseSeq !== null && (epoch !== this.#epoch || baseSeq !== this.#seq)) {
      // One request answers all the frames in flight; a probe means that it was lost.
      const isFirst = this.#reported !== epoch;
      this.#reported = epoch;
      return isFirst || isEmpty(patch) ? 'Resync' : 'Ignored';
    }
    this.screen = apply(patch, baseSeq === null ? null : this.screen);
    this.#epoch = epoch;
    this.#seq = seq;
    return 'Applied';
  }
}

/** @param {Patch} patch */
function isEmpty({ rows, ...optional }) {
  return rows.length === 0 && Object.values(optional).every((step) => step === null);
}
