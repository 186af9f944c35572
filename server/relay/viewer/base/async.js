// Ways to wait, all of which an AbortSignal can end.

/**
 * Calls `listener` when `signal` aborts, or now if it has.
 * @param {AbortSignal} signal
 * @param {() => void} listener
 * @returns {() => void} Stops listening.
 */
export function onAbort(signal, listener) {
  if (signal.aborted) listener();
  else signal.addEventListener('abort', listener, { once: true });
  return () => signal.removeEventListener('abort', listener);
}

/** A controller that also aborts with its parent, which forgets it afterwards. */
export class Scope extends AbortController {
  /** @param {AbortSignal} parent */
  constructor(parent) {
    super();
    const detach = onAbort(parent, () => this.abort(parent.reason));
    onAbort(this.signal, detach);
  }
}

/**
 * Items for one consumer.
 * @template T
 */
export class Queue {
  /** @type {T[]} */
  #items = [];
  #wake = () => {};
  #capacity;

  constructor(capacity = Infinity) {
    this.#capacity = capacity;
  }

  /**
   * Adds an item, or drops it if the queue is full.
   * @param {T} item
   */
  push(item) {
    if (this.#items.length < this.#capacity) this.#items.push(item);
    this.#wake();
  }

  /** Takes up to `limit` items without waiting. */
  drain(limit = Infinity) {
    return this.#items.splice(0, limit);
  }

  /** @param {AbortSignal} signal */
  async next(signal) {
    return /** @type {T} */ (await this.nextWithin(Infinity, signal));
  }

  /**
   * The next item, or `undefined` if none comes in time.
   * @param {number} ms
   * @param {AbortSignal} signal
   */
  async nextWithin(ms, signal) {
    if (this.#items.length === 0) {
      const { promise, resolve } = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers());
      const timer = ms === Infinity ? undefined : setTimeout(resolve, ms);
      const detach = onAbort(signal, resolve);
      this.#wake = resolve;
      await promise;
      clearTimeout(timer);
      detach();
    }
    signal.throwIfAborted();
    return this.#items.shift();
  }
}

/**
 * @param {number} ms
 * @param {AbortSignal} signal
 */
export async function sleep(ms, signal) {
  await new Queue().nextWithin(ms, signal);
}

/** Delays that double, up to a limit. */
export class Backoff {
  #first;
  #longest;
  #tries = 0;

  /**
   * @param {number} first
   * @param {number} longest
   */
  constructor(first, longest) {
    this.#first = first;
    this.#longest = longest;
  }

  next() {
    return Math.min(this.#first * 2 ** this.#tries++, this.#longest);
  }

  reset() {
    this.#tries = 0;
  }
}
