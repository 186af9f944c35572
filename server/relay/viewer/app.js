// Decides what is shown and asked for, from the machines, the link's task and whether the tab is visible.

import { Scope } from './base/async.js';
import { Refused, reasonOf } from './base/errors.js';
import { parseLink } from './link/url.js';
import { permitRelays, updateLinks } from './model/added-links.js';
import { Machine } from './model/machine.js';
import { Attention } from './ui/attention.js';
import { find, setText } from './ui/dom.js';
import { bindLinkForm } from './ui/link-form.js';
import { showMachines } from './ui/machine-list.js';
import { showTasks } from './ui/task-list.js';
import { TaskView } from './ui/task-view.js';
import { moment, sentence } from './ui/words.js';
import { CALLS } from './wire/calls.js';
import { hasEnded } from './wire/task.js';

/** @import { Session } from './link/session.js' */
/** @import { Link } from './link/url.js' */
/** @import { AddedLink } from './model/added-links.js' */
/** @import { Task } from './model/machine.js' */

const HEALTH = { connecting: 'Connecting', live: 'Live', lost: 'Reconnecting', ended: 'Disconnected' };

/** How often the browser is told when each added link last answered. */
const SIGHTING_MS = 30_000;

export class App {
  view = new TaskView(() => this.refresh());
  #attention = new Attention(({ key }) => (location.hash = `${this.#link.home}/${key}`));
  #link;
  /** The machine of the page's own link. */
  #own;
  /** @type {Machine[]} */
  #added = [];
  /** The name or id in the link, after any machine's name and a colon. */
  #wanted;
  /** @type {string | null} The name or id that the view's task was found by. */
  #found = null;
  #watching = new AbortController();

  /**
   * @param {Link} link
   * @param {AddedLink[]} added
   */
  constructor(link, added) {
    this.#link = link;
    this.#wanted = link.task;
    this.#own = new Machine('', link, this);
    added.forEach((link) => this.#connect(link));
    find('#back').setAttribute('href', link.home);
    bindLinkForm((name, href) => this.#add(name, href));
    setInterval(() => this.#saveSightings(), SIGHTING_MS);
    if (added.length > 0) this.refresh();
  }

  /** @param {Machine} machine */
  onHealth(machine) {
    if (machine !== this.#own) this.#saveSightings();
    if (machine === this.#current.machine) this.refresh();
    else this.#show(this.view.task, this.#found);
  }

  /** @param {Machine} machine */
  onTasks(machine) {
    const before = this.view.task;
    this.#show(before, this.#found);
    if (machine !== this.#current.machine || !machine.session) return;
    // A transcript stops following at its task's end, and a task can be resumed.
    const run = (/** @type {Task | null} */ task) => task && (hasEnded(task) ? task.stateSince : task.pid);
    if (before && run(before) !== run(this.view.task) && this.view.tab !== 'screen') this.refresh();
    const { signal } = machine.session;
    this.#attempt(this.view.lookForConversation(machine.session, signal), signal);
  }

  /** @param {string | null} task A name or id, or `null` for the list. */
  open(task) {
    this.#wanted = task;
    this.refresh();
  }

  /** Stops what is streaming, and starts what should be. What was last seen stays on the page. */
  refresh() {
    this.#watching.abort();
    const { wanted, machine, name } = this.#current;
    const shown = wanted === this.#found ? this.view.task : this.#tasks.find(({ key }) => key === wanted);
    this.#show(shown ?? null, wanted);
    this.#report(machine);
    if (!machine?.session || !name || document.hidden) return;
    this.#watching = new Scope(machine.session.signal);
    this.#attempt(this.#watch(machine, machine.session, name, this.#watching.signal), this.#watching.signal);
  }

  /** The task to show, if any; its machine, or else the page's own; and what it is called there. */
  get #current() {
    const wanted = this.#wanted ?? (this.#added.length === 0 ? this.#own.only : null);
    const [name, remote] = wanted?.split(':').reverse() ?? [];
    return { wanted, name, machine: remote ? this.#named(remote) : this.#own };
  }

  /** Among several machines, nothing is claimed of one that is away. */
  get #tasks() {
    if (this.#added.length === 0) return this.#own.tasks;
    return [this.#own, ...this.#added].flatMap(({ health, tasks }) => (health === 'live' ? tasks : []));
  }

  /** @param {string} name */
  #named(name) {
    return this.#added.find((machine) => machine.name.toLowerCase() === name.toLowerCase());
  }

  /** @param {AddedLink} added */
  #connect({ name, href, lastSeen }) {
    this.#added.push(Object.assign(new Machine(name, parseLink(href), this), { lastSeen }));
  }

  /** @type {(name: string, href: string) => Promise<void>} */
  async #add(name, href) {
    if (this.#named(name)) throw new Error(`there is a link called ${name} already`);
    const { relay } = parseLink(href);
    if (relay.protocol === 'http:' && location.protocol === 'https:')
      throw new Error('a page that came over HTTPS cannot reach a relay over plain HTTP');
    if (relay.origin !== location.origin && /[^a-z\d.-]/.test(relay.hostname))
      throw new Error("a page's policy cannot name that relay; use a host name or an IPv4 address");
    const added = { name, href, lastSeen: null };
    if (await this.#change((links) => [...links.filter((link) => link.name !== name), added]))
      this.#connect(added);
    this.refresh();
  }

  /** @param {Machine} machine */
  async #remove(machine) {
    if (machine === this.#current.machine) [this.#wanted, location.hash] = [null, this.#link.home];
    machine.close();
    this.#added = this.#added.filter((other) => other !== machine);
    await this.#change((links) => links.filter(({ name }) => name !== machine.name));
    this.refresh();
  }

  /**
   * Changes the stored links, and says whether the page can stay as it is loaded.
   * @param {(links: AddedLink[]) => AddedLink[]} change
   */
  async #change(change) {
    /** @type {AddedLink[]} */
    let links = [];
    await updateLinks(this.#link, (before) => (links = change(before)));
    return permitRelays(links.map(({ href }) => parseLink(href)));
  }

  #saveSightings() {
    /** @param {AddedLink} link */
    const seen = (link) => {
      const machine = this.#named(link.name);
      return { ...link, lastSeen: machine?.session?.heardAt ?? machine?.lastSeen ?? link.lastSeen };
    };
    if (this.#added.length > 0) updateLinks(this.#link, (links) => links.map(seen)).catch(reportError);
  }

  /** @type {(machine: Machine, session: Session, name: string, signal: AbortSignal) => Promise<void>} */
  async #watch(machine, session, name, signal) {
    const task = this.view.task ?? machine.claim(await session.ask(CALLS.find, { name }, signal));
    this.#show(task, this.#found);
    const { panes, tab } = this.view;
    await Promise.all([
      panes[tab].watch(session, task.id, signal),
      this.view.lookForConversation(session, signal),
    ]);
  }

  /** @type {(found: Task | null, foundBy: string | null) => void} */
  #show(found, foundBy) {
    const tasks = this.#tasks;
    // The list is kept current, but leaves out tasks that ended long ago.
    const task = tasks.find(({ key }) => key === found?.key) ?? found;
    this.#found = foundBy;
    this.view.show(task);
    showTasks(tasks, task?.key, this.#link.home);
    const isMissed = this.#added.length > 0 && this.#own.trouble !== '';
    showMachines(isMissed ? [this.#own, ...this.#added] : this.#added, (machine) => this.#remove(machine));
    this.#attention.update(this.#added.length === 0 && this.#own.health === 'ended' ? [] : tasks, task);
  }

  /**
   * Runs work whose end by `signal` is no failure.
   * @type {(work: Promise<unknown>, signal: AbortSignal) => void}
   */
  #attempt(work, signal) {
    work.catch((error) => {
      if (signal.aborted) return;
      setText(find('#notice'), sentence(reasonOf(error)));
      if (!(error instanceof Refused)) reportError(error);
    });
  }

  /**
   * Says how the machine in view is. Until there is something to show, that is all of the page.
   * @param {Machine | undefined} machine
   */
  #report(machine) {
    const { dataset } = document.body;
    const missing = {
      health: /** @type {const} */ ('ended'),
      trouble: 'no link of that name has been added here',
      expiresAt: null,
    };
    const { health, trouble, expiresAt } = machine ?? missing;
    if (dataset.page || health === 'live' || this.#added.length > 0)
      dataset.page = this.#current.wanted ? 'task' : 'list';
    const hasFailed = health === 'ended' && !dataset.page;
    dataset.health = hasFailed ? 'failed' : health;
    dataset.scope = this.#own.only && this.#added.length === 0 ? 'one' : 'many';
    setText(find('#health'), hasFailed ? 'Not connected' : HEALTH[health]);
    setText(find('#notice'), trouble && sentence(trouble));
    const until = expiresAt === null ? '' : ` until ${moment(expiresAt)}`;
    setText(find('#expiry'), health === 'ended' || !dataset.page ? '' : `Read-only${until}`);
  }
}
