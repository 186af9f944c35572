// Frames, as `medulla_model::screen` defines them. The order of fields and variants is the format.

import { bool, choice, oneOf, option, string, struct, tuple, u8, u16, u32, u64, vec } from './bincode.js';
import { checked, unit } from './codec.js';

/** @import { Codec, Value } from './codec.js' */

const MAX_COLS = 1000;
const MAX_ROWS = 500;
const MAX_LINK_BYTES = 2048;

/** @typedef {[cols: number, rows: number]} Size */

/** @param {Codec<Size>} pair */
export const checkedSize = (pair) =>
  checked(
    pair,
    ([cols, rows]) => cols >= 2 && cols <= MAX_COLS && rows >= 1 && rows <= MAX_ROWS,
    'a size past the limits',
  );

/** @typedef {Value<typeof Color>} Color */
const Color = choice({ Default: unit, Ansi: u8, Indexed: u8, Rgb: tuple(u8, u8, u8) });

const Link = checked(
  string,
  (uri) => uri.length <= MAX_LINK_BYTES && /^(https?|file|mailto):[!-~]*$/i.test(uri),
  'an unsafe link',
);

export const Attribute = { BOLD: 1, DIM: 2, ITALIC: 4, INVERSE: 8, HIDDEN: 16, STRIKE: 32 };

/** Numbered as in SGR 4. */
export const UNDERLINES = /** @type {const} */ (['none', 'single', 'double', 'curly', 'dotted', 'dashed']);

/** @typedef {Value<typeof Style>} Style */
export const Style = struct({
  fg: Color,
  bg: Color,
  attributes: u8,
  underline: oneOf([...UNDERLINES]),
  underlineColor: Color,
  link: option(Link),
});

/** @type {Color} */
export const DEFAULT_COLOR = { tag: 'Default', value: null };

/** @type {Readonly<Style>} */
export const PLAIN = {
  fg: DEFAULT_COLOR,
  bg: DEFAULT_COLOR,
  attributes: 0,
  underline: 'none',
  underlineColor: DEFAULT_COLOR,
  link: null,
};

/** @typedef {Value<typeof Run>} Run */
const Run = struct({
  style: Style,
  layout: oneOf(['Narrow', 'Wide', 'NarrowCluster', 'WideCluster']),
  text: string,
});

/** @typedef {Value<typeof RowPatch>} RowPatch */
const RowPatch = struct({ row: u16, width: u16, spans: vec(struct({ skip: u16, runs: vec(Run) })) });

/** @typedef {Value<typeof Cursor>} Cursor */
const Cursor = struct({ row: u16, col: u16, visible: bool, shape: u8 });

const Modes = struct({
  alternateScreen: bool,
  applicationCursor: bool,
  applicationKeypad: bool,
  bracketedPaste: bool,
  focusEvents: bool,
  alternateScroll: bool,
  mouseTracking: u16,
  mouseEncoding: u16,
  kittyKeyboard: u8,
  modifyOtherKeys: u8,
});

/** @typedef {Value<typeof Patch>} Patch */
const Patch = struct({
  size: option(checkedSize(tuple(u16, u16))),
  scroll: option(struct({ from: u16, to: u16, count: u16 })),
  rows: vec(RowPatch),
  cursor: option(Cursor),
  title: option(string),
  modes: option(Modes),
});

/** @typedef {Value<typeof Frame>} Frame */
export const Frame = struct({ epoch: u32, seq: u64, baseSeq: option(u64), patch: Patch });
