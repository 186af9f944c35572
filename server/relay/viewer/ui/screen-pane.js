// Shows a task's live screen.

import { onAbort } from '../base/async.js';
import { Refused } from '../base/errors.js';
import { Replica } from '../model/replica.js';
import { KeyedList, find, setText } from './dom.js';
import { paintRow } from './paint.js';
import { age, printable } from './words.js';
import { Zoom } from './zoom.js';

/** @import { Session } from '../link/session.js' */
/** @import { Screen } from '../model/screen.js' */

const MAX_FPS = 30;

/** By the parameter of DECSCUSR. */
const CURSORS = ['block', 'block', 'block', 'underline', 'underline', 'bar', 'bar'];

export class ScreenPane {
  root = find('#screen');
  #viewport = find('.viewport', this.root);
  #grid = find('.grid', this.root);
  #cursor = find('.cursor', this.root);
  #caption = find('.caption', this.root);
  #stale = find('.stale', this.root);
  #rows = new KeyedList(find('.rows', this.root), paintRow);
  zoom = new Zoom(this.root, this.#grid);
  /** On a screen taller than the pane, the cursor's row stays in view until the reader scrolls away from it. */
  #isFollowing = true;

  constructor() {
    this.#viewport.onscroll = () => (this.#isFollowing = this.#cursorOverhang() === 0);
    new ResizeObserver(() => this.#followCursor()).observe(this.#viewport);
  }

  clear() {
    this.#isFollowing = true;
    this.#rows.show([]);
    this.#grid.hidden = this.#stale.hidden = true;
    setText(this.#caption, '');
  }

  /**
   * Streams a task's screen until `signal` aborts, and then marks it stale.
   * @param {Session} session
   * @param {number} task
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  watch(session, task, signal) {
    const replica = new Replica();
    const subscribe = () =>
      session.send({ tag: 'Subscribe', value: { task, maxFps: MAX_FPS, resync: true } });
    let painting = 0;
    let applied = 0;
    // Acknowledging only what is painted lets a slow device skip frames at the host.
    const paint = () => {
      painting = 0;
      if (replica.screen) this.#paint(replica.screen);
      session.send({ tag: 'Ack', value: { task, seq: applied } });
    };
    return new Promise((resolve, reject) => {
      session.watchers.set(task, {
        onFrame(frame) {
          const received = replica.receive(frame);
          if (received === 'Resync') subscribe();
          if (received !== 'Applied') return;
          applied = frame.seq;
          painting ||= requestAnimationFrame(paint);
        },
        onClosed: (reason) => reject(new Refused(reason)),
      });
      subscribe();
      onAbort(signal, () => {
        cancelAnimationFrame(painting);
        session.watchers.delete(task);
        session.send({ tag: 'Unsubscribe', value: task });
        if (replica.screen) {
          this.#paint(replica.screen);
          this.#stale.replaceChildren('Stale: ', age(session.heardAt), ' old');
          this.#stale.hidden = false;
        }
        resolve();
      });
    });
  }

  /** @param {Screen} screen */
  #paint({ size: [cols, height], rows, cursor, title }) {
    this.#grid.hidden = false;
    this.#stale.hidden = true;
    this.zoom.setColumns(cols);
    this.#rows.show(rows);
    this.#cursor.style.visibility = cursor.visible ? '' : 'hidden';
    this.#cursor.className = `cursor ${CURSORS[cursor.shape]}`;
    this.#cursor.style.setProperty('--row', String(cursor.row));
    this.#cursor.style.setProperty('--col', String(cursor.col));
    this.#cursor.style.setProperty('--cells', rows[cursor.row][cursor.col]?.wide ? '2' : '1');
    setText(this.#caption, `${cols}×${height}${title && ` · ${printable(title)}`}`);
    this.#followCursor();
  }

  #followCursor() {
    if (this.#isFollowing) this.#viewport.scrollTop += this.#cursorOverhang();
  }

  /** How many whole pixels the cursor is below the pane, or above it if negative. */
  #cursorOverhang() {
    const { top, bottom } = this.#cursor.getBoundingClientRect();
    const edge = this.#viewport.getBoundingClientRect().top;
    return Math.trunc(Math.min(top - edge, 0) + Math.max(bottom - edge - this.#viewport.clientHeight, 0));
  }
}
