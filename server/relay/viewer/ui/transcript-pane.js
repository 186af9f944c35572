// Shows one stream of a transcript, and pages as the reader scrolls.

import { Feed } from '../model/feed.js';
import { KeyedList, find } from './dom.js';
import { renderPart } from './parts.js';

/** @import { Session } from '../link/session.js' */
/** @import { Excerpt } from '../model/excerpt.js' */
/** @import { Stream } from '../wire/transcript.js' */

/** Within this many pixels of the end, the pane follows new parts. */
const END_SLACK = 24;
/** Within this many of either edge, it fetches the next page. */
const PAGING_SLACK = 200;

export class TranscriptPane {
  /** @type {Excerpt | null} */
  excerpt = null;
  cursor = 0;
  /** @type {Feed | null} */
  #feed = null;
  #stream;
  #scroller;
  #parts;
  #list;
  #buttons;
  /** The pane's height when it was last drawn. A banner that shrinks it has not scrolled it from the end. */
  #height = 0;

  /**
   * @param {HTMLElement} root
   * @param {Stream} stream
   */
  constructor(root, stream) {
    root.append(/** @type {HTMLTemplateElement} */ (find('#transcript')).content.cloneNode(true));
    this.root = root;
    this.#stream = stream;
    this.#scroller = find('.scroller', root);
    this.#parts = find('.parts', root);
    this.#list = new KeyedList(this.#parts, renderPart);
    this.#buttons = {
      earlier: find('.earlier', root),
      later: find('.later', root),
      latest: find('.latest', root),
    };
    this.#buttons.earlier.onclick = () => this.#feed?.move('earlier');
    this.#buttons.later.onclick = () => this.#feed?.move('later');
    this.#buttons.latest.onclick = () => (this.#hasLater ? this.#feed?.move('latest') : this.show(true));
    this.#scroller.onscroll = () => this.#onScroll();
    new ResizeObserver(() => this.#onResize()).observe(this.#scroller);
  }

  clear() {
    this.excerpt = null;
    this.show(true);
  }

  /**
   * Follows a task's stream until `signal` aborts.
   * @param {Session} session
   * @param {number} task
   * @param {AbortSignal} signal
   */
  watch(session, task, signal) {
    this.#feed = new Feed(session, { task, stream: this.#stream }, this, signal);
    return this.#feed.run();
  }

  place() {
    const first = this.#isAtEnd ? undefined : this.#firstInView();
    return first ? (this.excerpt?.parts()[[...this.#parts.children].indexOf(first)]?.seq ?? null) : null;
  }

  /** @param {boolean} toEnd Whether to scroll to the end, or else to hold the text in view still. */
  show(toEnd) {
    const anchor = toEnd ? null : this.#firstInView();
    const top = anchor?.getBoundingClientRect().top ?? 0;
    this.#list.show(this.excerpt?.parts() ?? []);
    this.#parts.ariaBusy = String(!this.excerpt);
    this.#buttons.earlier.hidden = !this.excerpt?.from;
    this.#buttons.later.hidden = !this.#hasLater;
    if (toEnd) this.#scroller.scrollTop = this.#scroller.scrollHeight;
    else if (anchor?.isConnected) this.#scroller.scrollTop += anchor.getBoundingClientRect().top - top;
    this.#offerLatest();
  }

  get #hasLater() {
    return this.excerpt !== null && this.excerpt.before < Infinity;
  }

  get #isAtEnd() {
    return this.#below <= END_SLACK;
  }

  get #below() {
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    return scrollHeight - scrollTop - Math.max(clientHeight, this.#height);
  }

  #firstInView() {
    const { top } = this.#scroller.getBoundingClientRect();
    return [...this.#parts.children].find((part) => part.getBoundingClientRect().bottom > top);
  }

  #offerLatest() {
    this.#buttons.latest.hidden = !this.#hasLater && this.#isAtEnd;
  }

  #onResize() {
    if (this.#isAtEnd) this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#height = this.#scroller.clientHeight;
  }

  #onScroll() {
    this.#offerLatest();
    if (this.excerpt?.from && this.#scroller.scrollTop < PAGING_SLACK) this.#feed?.move('earlier');
    else if (this.#hasLater && this.#below < PAGING_SLACK) this.#feed?.move('later');
  }
}
