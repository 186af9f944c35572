// Reads the colours in transcript text, which are SGR sequences.

import { Attribute, DEFAULT_COLOR, PLAIN, UNDERLINES } from '../wire/screen.js';

/** @import { Color, Style } from '../wire/screen.js' */

// eslint-disable-next-line no-control-regex
const SGR = /\x1b\[([0-;]*)m/g;

const { BOLD, DIM, ITALIC, INVERSE, HIDDEN, STRIKE } = Attribute;
/** @type {Record<number, number>} */
const SETS = { 1: BOLD, 2: DIM, 3: ITALIC, 7: INVERSE, 8: HIDDEN, 9: STRIKE };
/** @type {Record<number, number>} */
const CLEARS = { 22: BOLD | DIM, 23: ITALIC, 27: INVERSE, 28: HIDDEN, 29: STRIKE };
/** @type {Record<number, 'fg' | 'bg' | 'underlineColor'>} By the tens of a code. */
const LAYERS = { 3: 'fg', 4: 'bg', 5: 'underlineColor', 9: 'fg', 10: 'bg' };

/** @param {string} text */
export const withoutSgr = (text) => text.replace(SGR, '');

/**
 * The pieces of `text` between its sequences, each with the style in force.
 * @param {string} text
 * @returns {Generator<{ text: string, style: Style }>}
 */
export function* styledPieces(text) {
  let style = PLAIN;
  let at = 0;
  for (const match of text.matchAll(SGR)) {
    if (match.index > at) yield { text: text.slice(at, match.index), style };
    style = select(style, match[1]);
    at = match.index + match[0].length;
  }
  if (at < text.length) yield { text: text.slice(at), style };
}

/** @type {(before: Style, parameters: string) => Style} */
function select(before, parameters) {
  let style = { ...before };
  const rest = parameters.split(';').values();
  const next = () => Math.min(Number(rest.next().value) || 0, 255);
  for (const parameter of rest) {
    const [code, kind = 1] = parameter.split(':').map(Number);
    const layer = LAYERS[Math.floor(code / 10)];
    const digit = code % 10;
    if (code === 0) style = { ...PLAIN };
    else if (code in SETS) style.attributes |= SETS[code];
    else if (code in CLEARS) style.attributes &= ~CLEARS[code];
    else if (code === 4) style.underline = UNDERLINES[kind] ?? 'single';
    else if (code === 24) style.underline = 'none';
    else if (layer && digit === 9) style[layer] = DEFAULT_COLOR;
    else if (layer && digit === 8) style[layer] = extendedColor(next);
    else if (layer === 'fg' || layer === 'bg')
      style[layer] = { tag: 'Ansi', value: digit + (code < 90 ? 0 : 8) };
  }
  return style;
}

/** @type {(next: () => number) => Color} */
function extendedColor(next) {
  const mode = next();
  if (mode === 5) return { tag: 'Indexed', value: next() };
  return mode === 2 ? { tag: 'Rgb', value: [next(), next(), next()] } : DEFAULT_COLOR;
}
