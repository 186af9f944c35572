// Turns styled text into elements. Styles go through the CSSOM, which the page's policy allows.

import { isSameStyle } from '../model/screen.js';
import { styledPieces } from '../model/sgr.js';
import { Attribute, PLAIN } from '../wire/screen.js';
import { element } from './dom.js';

/** @import { Row } from '../model/screen.js' */
/** @import { Color, Style } from '../wire/screen.js' */

const LINE_STYLES = { single: 'solid', double: 'double', curly: 'wavy', dotted: 'dotted', dashed: 'dashed' };

/** Past this many colours in one part the rest is plain, so that no part costs more elements. */
const MAX_PIECES = 1000;

/** The lightness, from 0 to 1, past which text fades into a theme's own background. */
const PALEST_ON_WHITE = 0.48;
const DEEPEST_ON_BLACK = 0.15;

/**
 * A row of a screen. Only ASCII is sure to be one cell wide in the font, so any other glyph has its own box.
 * @param {Row} row
 */
export function paintRow(row) {
  /** @type {{ text: string, cells: number, style: Style, isAscii: boolean }[]} */
  const boxes = [];
  for (const glyph of row) {
    if (!glyph) continue;
    const { text, wide, style } = glyph;
    const isAscii = !wide && text.length === 1 && text <= '~';
    const last = boxes.at(-1);
    if (isAscii && last?.isAscii && isSameStyle(last.style, style)) {
      last.text += text;
      last.cells++;
    } else {
      boxes.push({ text, cells: wide ? 2 : 1, style, isAscii });
    }
  }
  const painted = boxes.map(({ text, cells, style, isAscii }) => {
    const box = styled(text, style);
    box.style.setProperty('--cells', String(cells));
    if (!isAscii) box.className = 'glyph';
    return box;
  });
  // An empty row would be missing from copied text.
  return element('div', 'row', ...(painted.length > 0 ? painted : ['\n']));
}

/**
 * Transcript text, with its colours.
 * @param {string} text
 */
export function paintText(text) {
  const painted = document.createDocumentFragment();
  let count = 0;
  let overflow = '';
  for (const { text: piece, style } of styledPieces(text)) {
    if (++count > MAX_PIECES) overflow += piece;
    else painted.append(isSameStyle(style, PLAIN) ? piece : styled(piece, style));
  }
  if (overflow) painted.append(overflow);
  return painted;
}

/** @type {(text: string, style: Style) => HTMLElement} */
function styled(text, { fg, bg, attributes, underline, underlineColor, link }) {
  const made = link && /^https?:\/\//i.test(link) ? anchor(text, link) : element('span', '', text);
  const css = made.style;
  let [ink, paper] = [inkOf(fg, bg), cssColor(bg)];
  if (attributes & Attribute.INVERSE) [ink, paper] = [paper || 'var(--paper)', ink || 'var(--ink)'];
  if (attributes & Attribute.DIM) ink = `color-mix(in srgb, ${ink || 'var(--ink)'} 60%, transparent)`;
  css.color = attributes & Attribute.HIDDEN ? 'transparent' : ink;
  css.backgroundColor = paper;
  if (attributes & Attribute.BOLD) css.fontWeight = 'bold';
  if (attributes & Attribute.ITALIC) css.fontStyle = 'italic';
  if (attributes & Attribute.STRIKE) css.textDecorationLine = 'line-through';
  if (underline !== 'none') {
    css.textDecorationLine += ' underline';
    css.textDecorationStyle = LINE_STYLES[underline];
    css.textDecorationColor = cssColor(underlineColor);
  }
  return made;
}

/** @type {(text: string, href: string) => HTMLElement} */
function anchor(text, href) {
  return Object.assign(element('a', '', text), {
    href,
    title: href,
    target: '_blank',
    rel: 'noopener noreferrer',
  });
}

/**
 * A program picks exact colours for one theme. Where it set only one of the pair, keep the text legible.
 * @type {(fg: Color, bg: Color) => string}
 */
function inkOf(fg, bg) {
  const [ink, paper] = [lightness(fg), lightness(bg)];
  if (fg.tag === 'Default' && paper !== null) return paper < 0.5 ? 'var(--pale-ink)' : 'var(--deep-ink)';
  const color = cssColor(fg);
  if (bg.tag !== 'Default' || ink === null) return color;
  if (ink > PALEST_ON_WHITE) {
    const share = Math.round((100 * PALEST_ON_WHITE) / ink);
    return `light-dark(color-mix(in srgb, ${color} ${share}%, black), ${color})`;
  }
  return ink < DEEPEST_ON_BLACK ? `light-dark(${color}, color-mix(in srgb, ${color} 60%, white))` : color;
}

/**
 * Empty for the default colour.
 * @param {Color} color
 */
function cssColor(color) {
  if (color.tag === 'Default') return '';
  const rgb = rgbOf(color);
  return rgb ? `rgb(${rgb.join(' ')})` : `var(--ansi-${color.value})`;
}

/** @param {Color} color */
function lightness(color) {
  const rgb = rgbOf(color);
  return rgb && (0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]) / 255;
}

/**
 * A colour's channels, unless the theme decides them.
 * @param {Color} color
 */
function rgbOf({ tag, value }) {
  if (tag === 'Rgb') return value;
  if (tag === 'Default' || value < 16) return null;
  if (value >= 232) return [0, 0, 0].fill(8 + 10 * (value - 232));
  return [36, 6, 1]
    .map((place) => Math.floor((value - 16) / place) % 6)
    .map((step) => step && 55 + 40 * step);
}
