// The tasks of every link, those that need someone first.

import { hasEnded, hasFailed } from '../wire/task.js';
import { KeyedList, element, find } from './dom.js';
import { commandLine, printable, stateBadge } from './words.js';

/** @import { Task } from '../model/machine.js' */

const MAX_SHOWN = 1000;

/** Each item is all that its entry shows, as JSON. An entry that is replaced loses any click that is under way. */
const entries = new KeyedList(find('#tasks'), (/** @type {string} */ shown) => entry(JSON.parse(shown)));

/**
 * The order that `medulla ls` has.
 * @type {(a: Task, b: Task) => number}
 */
function byNeed(a, b) {
  /** @param {Task} task */
  const need = (task) => {
    if (task.state.tag === 'waiting') return [0, task.stateSince];
    if (task.unseen) return [hasFailed(task) ? 1 : 2, -task.stateSince];
    return hasEnded(task) ? [5, -task.stateSince] : [task.state.tag === 'idle' ? 3 : 4, 0];
  };
  const [first, second] = [need(a), need(b)];
  return first[0] - second[0] || first[1] - second[1];
}

/**
 * @param {Task[]} tasks
 * @param {string | undefined} current The key of the task that is open.
 * @param {string} home The link's fragment, without a task.
 */
export function showTasks(tasks, current, home) {
  const focused = find('#tasks').querySelector(':focus')?.id;
  const shown = tasks.toSorted(byNeed).slice(0, MAX_SHOWN);
  entries.show(shown.map((task) => JSON.stringify([{ ...task, rev: 0 }, task.key === current, home])));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @type {(shown: [task: Task, isCurrent: boolean, home: string]) => HTMLElement} */
function entry([task, isCurrent, home]) {
  const detail =
    task.state.tag === 'waiting' && task.question
      ? element('span', 'asks', printable(task.question))
      : element('span', 'runs', task.summary ? printable(task.summary) : commandLine(task));
  const link = element('a', '', element('b', 'name', task.name), stateBadge(task), detail);
  link.id = `task-${task.key}`;
  link.href = `${home}/${task.key}`;
  if (isCurrent) link.ariaCurrent = 'page';
  return element('li', '', link);
}
