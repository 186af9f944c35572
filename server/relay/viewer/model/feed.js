// Keeps an excerpt of one stream current, and moves it as the reader pages.

import { Queue, Scope, sleep } from '../base/async.js';
import { CALLS } from '../wire/calls.js';
import { Excerpt, countWithin } from './excerpt.js';

/** @import { Session } from '../link/session.js' */
/** @import { Changes, Snapshot, Stream } from '../wire/transcript.js' */
/** @typedef {'earlier' | 'later' | 'latest'} Move */

/**
 * @typedef {object} Reader
 * @property {Excerpt | null} excerpt What it shows. That outlives a feed, and the next takes it up.
 * @property {number} cursor The rev that the excerpt is good through.
 * @property {() => number | null} place The seq that it is scrolled to, or `null` at the end.
 * @property {(toEnd: boolean) => void} show
 */

/** A page of output covers the tallest screen, so every line before it is sealed. */
const PAGE = { output: 500, conversation: 100 };

/** Gathers a busy task's changes into fewer answers. */
const FOLLOW_PAUSE_MS = 50;

export class Feed {
  #session;
  #subject;
  #reader;
  #signal;
  /** @type {Queue<() => Promise<void>>} Run one at a time, so that none sees another's half-moved range. */
  #jobs = new Queue();
  #isMoving = false;
  #hasEnded = false;
  /** @type {number | null} The cursor that changes have been asked for. */
  #asked = null;
  /** Cancels that call, which may otherwise wait for as long as the task is quiet. */
  #following = new AbortController();

  /**
   * @param {Session} session
   * @param {{ task: number, stream: Stream }} subject
   * @param {Reader} reader
   * @param {AbortSignal} signal
   */
  constructor(session, subject, reader, signal) {
    this.#session = session;
    this.#subject = subject;
    this.#reader = reader;
    this.#signal = signal;
  }

  /** @returns {Promise<never>} */
  async run() {
    if (!this.#reader.excerpt) await this.#latest();
    for (;;) {
      this.#follow();
      const job = await this.#jobs.next(this.#signal);
      await job();
    }
  }

  /**
   * Ignored while another move is under way.
   * @param {Move} move
   */
  move(move) {
    if (this.#isMoving) return;
    this.#isMoving = true;
    this.#jobs.push(async () => {
      await (move === 'earlier' ? this.#earlier() : move === 'later' ? this.#later() : this.#latest());
      this.#isMoving = false;
    });
  }

  get #excerpt() {
    return /** @type {Excerpt} */ (this.#reader.excerpt);
  }

  #follow() {
    const since = this.#reader.cursor;
    if (this.#hasEnded || this.#asked === since || this.#excerpt.before < Infinity) return;
    this.#asked = since;
    this.#following.abort();
    this.#following = new Scope(this.#signal);
    const { signal } = this.#following;
    const query = { ...this.#subject, since, last: null, follow: { holding: [] } };
    const changes = sleep(FOLLOW_PAUSE_MS, signal).then(() =>
      this.#session.ask(CALLS.changes, query, signal),
    );
    const queue = () => {
      if (!signal.aborted) this.#jobs.push(async () => this.#take(since, await changes));
    };
    changes.then(queue, queue);
  }

  /**
   * @param {number} since
   * @param {Changes} changes
   */
  async #take(since, { blocks, through, head, tasks }) {
    if (since !== this.#reader.cursor) return; // A snapshot has overtaken it.
    this.#asked = null;
    const place = this.#reader.place();
    // Whoever only watches the end of a flood has no use for its middle.
    if (through < head && place === null) return this.#latest();
    this.#hasEnded = through >= head && tasks.every(({ writing }) => writing === null);
    this.#reader.cursor = through;
    this.#excerpt.fold(blocks);
    if (place === null) this.#excerpt.trim('end');
    else this.#excerpt.trimAround(place);
    this.#reader.show(place === null);
  }

  async #latest() {
    const snapshot = await this.#snapshot();
    const excerpt = new Excerpt();
    excerpt.from = excerpt.before = snapshot.sealed.from;
    await this.#readToEnd(excerpt, excerpt.from, snapshot);
    this.#reader.excerpt = excerpt;
    this.#reader.show(true);
  }

  async #earlier() {
    const excerpt = this.#excerpt;
    const first = excerpt.parts().at(0);
    // Seqs may have gaps, so the step grows until it finds something.
    for (
      let step = this.#step(excerpt.parts());
      excerpt.from > 0 && excerpt.parts().at(0) === first;
      step *= 2
    ) {
      const [from, before] = [Math.max(excerpt.from - step, 0), excerpt.from];
      await this.#read(excerpt, { from, before }, 'start');
    }
    this.#reader.show(false);
  }

  async #later() {
    const excerpt = this.#excerpt;
    const from = excerpt.before;
    if (from === Infinity) return;
    const before = from + this.#step(excerpt.parts().reverse());
    const snapshot = await this.#snapshot();
    if (before < snapshot.sealed.from) await this.#read(excerpt, { from, before }, 'end');
    else await this.#readToEnd(excerpt, from, snapshot);
    this.#reader.show(false);
  }

  /**
   * How many seqs to page by, going by the size of the parts at that side.
   * @param {ReturnType<Excerpt['parts']>} nearestFirst
   */
  #step(nearestFirst) {
    const fitting = countWithin(nearestFirst, 0.25);
    return Math.min(fitting < nearestFirst.length ? fitting : Infinity, PAGE[this.#subject.stream]);
  }

  #snapshot() {
    const query = { ...this.#subject, since: 0, last: PAGE[this.#subject.stream] };
    return this.#session.ask(CALLS.snapshot, query, this.#signal);
  }

  /** @type {(excerpt: Excerpt, from: number, snapshot: Snapshot) => Promise<void>} */
  async #readToEnd(excerpt, from, { onScreen, sealed }) {
    await this.#read(excerpt, { from, before: null, until: sealed.until }, 'end');
    excerpt.fold(onScreen);
    excerpt.trim('end');
    this.#reader.cursor = sealed.until;
    this.#hasEnded = false;
  }

  /**
   * Widens the excerpt over a range of sealed parts at one side. If that is cut off, it is as wide as before.
   * @param {Excerpt} excerpt
   * @param {{ from: number, before: number | null, until?: number }} range
   * @param {'start' | 'end'} side
   */
  async #read(excerpt, { from, before, until = Number.MAX_SAFE_INTEGER }, side) {
    const fetched = new Excerpt();
    [fetched.from, fetched.before] = [from, before ?? Infinity];
    for (let /** @type {number | null} */ next = from; next !== null && next < fetched.before;) {
      const query = { ...this.#subject, from: next, before, since: 0, until };
      /** @type {{ blocks: Snapshot['onScreen'], next: number | null }} */
      const page = await this.#session.ask(CALLS.sealed, query, this.#signal);
      fetched.fold(page.blocks);
      fetched.trim('end');
      next = page.next !== null && page.next > next ? page.next : null;
    }
    excerpt.join(fetched, side);
  }
}
