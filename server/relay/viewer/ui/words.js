// How states, times and other people's text are put into words.

import { hasFailed } from '../wire/task.js';
import { element, setText } from './dom.js';

/** @import { TaskInfo } from '../wire/task.js' */

const MAX_LABEL_CHARS = 1000;

/**
 * `text` at a bounded length, without what could reorder the text around it.
 * @param {string} text
 */
export function printable(text) {
  const bounded = text.length > MAX_LABEL_CHARS ? `${text.slice(0, MAX_LABEL_CHARS)}…` : text;
  return bounded.replace(/(?![\t\n])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, '\ufffd');
}

/**
 * A reason, which is written to follow "error:", as a sentence.
 * @param {string} reason
 */
export function sentence(reason) {
  return printable(reason)
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/(?<![.!?])$/, '.');
}

/** @param {number} ms */
function duration(ms) {
  const seconds = Math.max(Math.floor(ms / 1000), 0);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d`;
}

/**
 * The time of day, with the date unless that is today.
 * @param {number} ms
 */
export function moment(ms) {
  const date = new Date(ms);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { dateStyle: isToday ? undefined : 'medium', timeStyle: 'short' });
}

/**
 * The time since `ms`, which `tickAges` keeps current.
 * @param {number} ms
 */
export function age(ms) {
  const shown = element('span', 'age', duration(Date.now() - ms));
  shown.dataset.since = String(ms);
  return shown;
}

export function tickAges() {
  for (const shown of document.querySelectorAll('.age')) {
    setText(shown, duration(Date.now() - Number(shown.getAttribute('data-since'))));
  }
}

/**
 * A task's state, and how long it has been in it.
 * @param {TaskInfo} task
 */
export function stateBadge(task) {
  const { state, stateSince, outcome, unseen } = task;
  /** @type {string[]} */
  let [word, tone] = [state.tag, state.tag];
  if (state.tag === 'exited') {
    const { tag, value } = state.value;
    word = tag === 'code' ? `exited ${value}` : `signal ${value}`;
    if (tag === 'signal' || value !== 0) tone = 'failed';
  }
  if (outcome === 'killed') [word, tone] = [outcome, 'exited'];
  else if (outcome && (state.tag !== 'exited' || (hasFailed(task) && tone !== 'failed')))
    word += `, ${outcome}`;
  if (hasFailed(task)) tone = 'failed';
  return element(
    'span',
    `state ${tone}`,
    unseen ? `${word}, new` : word,
    element('small', '', ' · ', age(stateSince)),
  );
}

/** @param {TaskInfo} task */
export const commandLine = ({ command }) => printable(command.join(' '));
