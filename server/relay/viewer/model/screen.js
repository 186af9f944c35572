// A screen, and how a patch changes it. The checks are those of `Patch::apply`.

import { utf8 } from '../base/bytes.js';
import { check } from '../base/errors.js';
import { PLAIN } from '../wire/screen.js';

/** @import { Cursor, Patch, RowPatch, Run, Size, Style } from '../wire/screen.js' */
/** @typedef {{ text: string, wide: boolean, style: Style }} Glyph */
/** @typedef {readonly (Glyph | null)[]} Row One entry per cell; `null` is the right half of a wide glyph. */
/** @typedef {{ size: Size, rows: readonly Row[], cursor: Cursor, title: string }} Screen */

const MAX_GLYPH_BYTES = 48;
const MAX_TITLE_BYTES = 1024;
const CONTROL = /\p{Cc}/u;

/** @type {Glyph} */
const BLANK = { text: ' ', wide: false, style: PLAIN };

/** @type {(a: Style, b: Style) => boolean} */
export const isSameStyle = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);

/**
 * The screen that `patch` makes of `base`, which stays as it was. Rows that did not change are the same
 * objects in both, so a painter can tell at a glance.
 * @param {Patch} patch
 * @param {Screen | null} base
 * @returns {Screen}
 */
export function apply(patch, base) {
  const start = patch.size ? blank(patch.size) : base;
  check(start, 'a full frame without a size');
  const [cols, height] = start.size;
  const rows = [...start.rows];
  if (patch.scroll) {
    const { from, to, count } = patch.scroll;
    check(Math.max(from, to) + count <= height, 'a scroll past the screen');
    rows.copyWithin(to, from, from + count);
  }
  let previous = -1;
  for (const change of patch.rows) {
    check(change.row > previous, 'rows out of order');
    check(change.row < height && change.width <= cols, 'a row past the screen');
    rows[change.row] = applyToRow(change, rows[change.row]);
    previous = change.row;
  }
  const cursor = patch.cursor ?? start.cursor;
  check(cursor.row < height && cursor.col < cols, 'a cursor past the screen');
  check(cursor.shape <= 6, 'an unknown cursor shape');
  const title = patch.title ?? start.title;
  check(utf8(title).length <= MAX_TITLE_BYTES && !CONTROL.test(title), 'an unsafe title');
  return { size: start.size, rows, cursor, title };
}

/** @type {(size: Size) => Screen} */
function blank(size) {
  const rows = Array.from({ length: size[1] }, () => []);
  return { size, rows, cursor: { row: 0, col: 0, visible: false, shape: 0 }, title: '' };
}

/** @type {(change: RowPatch, old: Row) => Row} */
function applyToRow({ width, spans }, old) {
  const row = Array.from({ length: width }, (_, col) => (col < old.length ? old[col] : BLANK));
  let col = 0;
  for (const { skip, runs } of spans) {
    col += skip;
    for (const run of runs) {
      for (const cell of cellsOf(run)) {
        check(col < width, 'a span past its row');
        row[col++] = cell;
      }
    }
  }
  const isWhole =
    row[0] !== null && row.every((cell, col) => Boolean(cell?.wide) === (row[col + 1] === null));
  check(isWhole, 'half of a wide character');
  return row.slice(0, row.findLastIndex((cell) => !isBlank(cell)) + 1);
}

/** @param {Glyph | null} cell */
const isBlank = (cell) => cell?.text === ' ' && !cell.wide && isSameStyle(cell.style, PLAIN);

/** @param {Run} run */
function* cellsOf({ style, layout, text }) {
  const isCluster = layout === 'NarrowCluster' || layout === 'WideCluster';
  const wide = layout === 'Wide' || layout === 'WideCluster';
  check(!CONTROL.test(text), 'a control character on a screen');
  check(!isCluster || utf8(text).length <= MAX_GLYPH_BYTES, 'too much text in one cell');
  for (const glyph of isCluster && text ? [text] : text) {
    yield { text: glyph, wide, style };
    if (wide) yield null;
  }
}
