// One link: its session, and the list of tasks that it shares.

import { sleep } from '../base/async.js';
import { Refused, reasonOf } from '../base/errors.js';
import { keepConnected } from '../link/connection.js';
import { CALLS } from '../wire/calls.js';
import { spellId } from '../wire/task.js';

/** @import { Session } from '../link/session.js' */
/** @import { Link } from '../link/url.js' */
/** @import { TaskInfo } from '../wire/task.js' */

/**
 * A task among those of several machines. Its `name` and its `key` start with its machine's name.
 * @typedef {TaskInfo & { key: string }} Task
 */

/** Gathers a burst of changes to the list into fewer answers. */
const ROSTER_PAUSE_MS = 50;

/** The pause after a host has refused its list, as one does whose database cannot be read. */
const RETRY_MS = 2000;

export class Machine {
  /** @type {'connecting' | 'live' | 'lost' | 'ended'} */
  health = 'connecting';
  /** Why it is not live. */
  trouble = '';
  /** @type {Session | null} */
  session = null;
  /** @type {Task[]} What it last listed. */
  tasks = [];
  /** @type {string | null} The key of the share's task, if it has just one. */
  only = null;
  /** @type {number | null} */
  expiresAt = null;
  /** @type {number | null} When it last answered, once it no longer does. */
  lastSeen = null;
  #listener;
  #lifetime = new AbortController();

  /**
   * @param {string} name Empty for the page's own link.
   * @param {Link} link
   * @param {{ onHealth(machine: Machine): void, onTasks(machine: Machine): void }} listener
   */
  constructor(name, link, listener) {
    this.name = name;
    this.#listener = listener;
    keepConnected(link, this, this.#lifetime.signal).catch((error) => this.#lose('ended', reasonOf(error)));
  }

  close() {
    this.#lifetime.abort();
  }

  /** @param {Session} session */
  onSession(session) {
    this.#follow(session).catch((error) => {
      if (session.signal.aborted) return;
      this.#lose('lost', reasonOf(error));
      if (!(error instanceof Refused)) reportError(error);
      setTimeout(() => session.signal.aborted || this.onSession(session), RETRY_MS);
    });
  }

  /** @param {string} reason */
  onLost(reason) {
    this.#lose('lost', reason);
  }

  /**
   * @param {TaskInfo} task
   * @returns {Task}
   */
  claim(task) {
    const prefix = this.name && `${this.name}:`;
    return { ...task, name: prefix + task.name, key: prefix + spellId(task.id) };
  }

  /** @param {Session} session */
  async #follow(session) {
    const { signal } = session;
    const { scope, expiresAt } = await session.ask(CALLS.grant, {}, signal);
    this.only = scope.tag === 'only' && scope.value.length === 1 ? spellId(scope.value[0]) : null;
    Object.assign(this, { session, expiresAt, health: 'live', trouble: '' });
    this.#listener.onHealth(this);
    // The list is followed even in a hidden tab, which is when its news matters most.
    for (let /** @type {number | null} */ known = null; ; await sleep(ROSTER_PAUSE_MS, signal)) {
      /** @type {{ version: number, tasks: TaskInfo[] }} */
      const { version, tasks } = await session.ask(CALLS.roster, { seen: known }, signal);
      known = version;
      this.tasks = tasks.map((task) => this.claim(task));
      this.#listener.onTasks(this);
    }
  }

  /** @type {(health: 'lost' | 'ended', trouble: string) => void} */
  #lose(health, trouble) {
    if (this.#lifetime.signal.aborted || (health === this.health && trouble === this.trouble)) return;
    this.lastSeen = this.session?.heardAt ?? this.lastSeen;
    Object.assign(this, { session: null, health, trouble });
    this.#listener.onHealth(this);
  }
}
