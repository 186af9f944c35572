// Says that a task is waiting to someone who is looking elsewhere: in the title, and by notification.

import { find } from './dom.js';
import { printable } from './words.js';

/** @import { Task } from '../model/machine.js' */

/** The most notifications for one change of the list. */
const MAX_AT_ONCE = 5;

/** How many waits are remembered beyond those that are listed. */
const REMEMBERED = 1000;

export class Attention {
  #button = find('#notify');
  #isOn = false;
  /** @type {Set<string>} The waits that are not news. */
  #known = new Set();
  #open;

  /** @param {(task: Task) => void} open Called when a notification is clicked. */
  constructor(open) {
    this.#open = open;
    this.#button.hidden = !('Notification' in window);
    this.#button.onclick = async () => {
      this.#turn(!this.#isOn && (await Notification.requestPermission()) === 'granted');
      if (Notification.permission === 'denied')
        this.#disable('This browser blocks notifications from this site');
    };
  }

  /**
   * @param {Task[]} tasks
   * @param {Task | null} current
   */
  update(tasks, current) {
    const waiting = tasks.filter(({ state }) => state.tag === 'waiting');
    const subject = waiting.length > 0 ? `(${waiting.length}) ${waiting[0].name} is waiting` : current?.name;
    document.title = subject ? `${subject} · medulla` : 'medulla';

    /** @param {Task} task */
    const wait = ({ key, stateSince, prompt }) => `${key} ${prompt?.id ?? stateSince}`;
    const news = waiting.filter((task) => !this.#known.has(wait(task)));
    // A machine that reconnects lists the same waits again.
    this.#known = new Set([...this.#known, ...news.map(wait)].slice(-waiting.length - REMEMBERED));
    if (this.#isOn) news.slice(0, MAX_AT_ONCE).forEach((task) => this.#notify(task));
  }

  /** @param {Task} task */
  #notify(task) {
    try {
      const options = { body: printable(task.question ?? ''), tag: `${task.key} ${task.stateSince}` };
      new Notification(`${task.name} is waiting`, options).onclick = () => {
        window.focus();
        this.#open(task);
      };
    } catch {
      // Phones allow notifications only from a service worker.
      this.#disable('This browser does not let a page raise notifications');
    }
  }

  /** @param {boolean} isOn */
  #turn(isOn) {
    this.#isOn = isOn;
    this.#button.ariaPressed = String(isOn);
  }

  /** @param {string} why */
  #disable(why) {
    this.#turn(false);
    this.#button.title = why;
    this.#button.toggleAttribute('disabled', true);
  }
}
