// The tasks of every link, those that need someone first.

import { element, find } from './dom.js';
import { hasEnded } from './wire-task.js';
import { commandLine, printable, stateBadge } from './words.js';

/** @import { Task } from './machine.js' */

const MAX_SHOWN = 1000;

/** @param {Task} task */
const urgency = (task) => (task.state.tag === 'Waiting' ? 0 : hasEnded(task) ? 2 : 1);

/**
 * @param {Task[]} tasks
 * @param {string | undefined} current The key of the task that is open.
 * @param {string} home The link's fragment, without a task.
 */
export function showTasks(tasks, current, home) {
  const list = find('#tasks');
  const focused = list.querySelector(':focus')?.id;
  const shown = tasks.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, MAX_SHOWN);
  list.replaceChildren(...shown.map((task) => entry(task, task.key === current, home)));
  if (focused) document.getElementById(focused)?.focus();
}

/** @type {(task: Task, isCurrent: boolean, home: string) => HTMLElement} */
function entry(task, isCurrent, home) {
  const detail =
    task.state.tag === 'Waiting' && task.question
      ? element('span', 'asks', printable(task.question))
      : element('span', 'runs', commandLine(task));
  const link = element('a', '', element('b', 'name', task.name), stateBadge(task), detail);
  link.id = `task-${task.key}`;
  link.href = `${home}/${task.key}`;
  if (isCurrent) link.ariaCurrent = 'page';
  return element('li', '', link);
}
