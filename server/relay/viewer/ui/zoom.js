// Sizes a screen's cells: to fit the pane's width, until the reader zooms.

import { find } from './dom.js';

/** Cell widths, in pixels. */
const SMALLEST = 1;
const LARGEST_FITTED = 9.5;
const LARGEST = 24;

const STEP = 1.25;
const LINE_HEIGHT = 1.17;

export class Zoom {
  #grid;
  #viewport;
  #probe;
  #fitButton;
  #columns = 0;
  #cell = LARGEST_FITTED;
  #isFitted = true;

  /**
   * @param {HTMLElement} pane
   * @param {HTMLElement} grid
   */
  constructor(pane, grid) {
    this.#grid = grid;
    this.#viewport = find('.viewport', pane);
    this.#probe = find('.probe', pane);
    this.#fitButton = find('.zoom-fit', pane);
    this.#fitButton.onclick = () => this.fit();
    find('.zoom-in', pane).onclick = () => this.step(1);
    find('.zoom-out', pane).onclick = () => this.step(-1);
    new ResizeObserver(() => this.#layOut()).observe(pane);
  }

  /** @param {number} columns */
  setColumns(columns) {
    if (columns === this.#columns) return;
    this.#columns = columns;
    this.#layOut();
  }

  fit() {
    this.#isFitted = true;
    this.#layOut();
  }

  /** @param {1 | -1} direction */
  step(direction) {
    this.#isFitted = false;
    this.#cell = Math.min(this.#cell * STEP ** direction, LARGEST);
    this.#layOut();
  }

  #layOut() {
    const { paddingLeft, paddingRight } = getComputedStyle(this.#viewport);
    const room = this.#viewport.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
    if (room <= 0 || this.#columns === 0) return;
    if (this.#isFitted) this.#cell = Math.min(room / this.#columns, LARGEST_FITTED);
    // Layout rounds each box to 1/64 of a pixel. Sixteenths are exact, so no error adds up along a row.
    this.#cell = Math.max(Math.floor(this.#cell * 16) / 16, SMALLEST);
    // The probe is 1ch by 1em.
    const probe = this.#probe.getBoundingClientRect();
    const fontSize = (this.#cell * probe.height) / probe.width;
    const css = this.#grid.style;
    css.fontSize = `${fontSize}px`;
    css.setProperty('--cols', String(this.#columns));
    css.setProperty('--cell', `${this.#cell}px`);
    css.setProperty('--line', `${Math.round(fontSize * LINE_HEIGHT)}px`);
    this.#fitButton.ariaPressed = String(this.#isFitted);
  }
}
