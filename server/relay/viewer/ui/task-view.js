// One task: its heading, its question, and a tab for each way to look at it.

import { CALLS } from '../wire/calls.js';
import { hasEnded } from '../wire/task.js';
import { element, find, setText } from './dom.js';
import { ScreenPane } from './screen-pane.js';
import { TranscriptPane } from './transcript-pane.js';
import { age, commandLine, printable, stateBadge } from './words.js';

/** @import { Session } from '../link/session.js' */
/** @import { Task } from '../model/machine.js' */

const TABS = /** @type {const} */ (['screen', 'conversation', 'output']);

/** @typedef {(typeof TABS)[number]} Tab */

/** @param {Task} task */
function placeOf({ cwd, directory, branch }) {
  return branch ? `${branch} · ${directory ?? cwd}` : (directory ?? cwd);
}

/**
 * A long run of blank lines could push what matters out of sight, so it is counted instead.
 * @param {string} text
 */
function readable(text) {
  const counted = text.replace(
    /\n(?:[^\S\n]*\n){3,}/g,
    (run) => `\n(${run.split('\n').length - 2} blank lines)\n`,
  );
  return counted.split('\n').map(printable).join('\n');
}

export class TaskView {
  /** @type {Task | null} */
  task = null;
  /** @type {Tab} */
  tab = 'screen';
  panes = {
    screen: new ScreenPane(),
    conversation: new TranscriptPane(find('#conversation'), 'conversation'),
    output: new TranscriptPane(find('#output'), 'output'),
  };
  #onTab;

  /** @param {() => void} onTab Called when the reader picks another. */
  constructor(onTab) {
    this.#onTab = onTab;
    for (const tab of TABS) find(`#tab-${tab}`).onclick = () => this.pick(tab);
  }

  /**
   * Shows a task, or what is new about the one shown.
   * @param {Task | null} task
   */
  show(task) {
    if (task?.key !== this.task?.key) {
      for (const tab of TABS) this.panes[tab].clear();
      find('#tab-conversation').hidden = true;
      this.#select('screen');
    }
    this.task = task;
    find('#task').hidden = !task;
    if (!task) return;
    setText(find('#task-name'), task.name);
    setText(find('#task-command'), commandLine(task));
    setText(find('#task-cwd'), printable(placeOf(task)));
    find('#task-state').replaceChildren(stateBadge(task));
    find('#question').hidden = task.state.tag !== 'waiting';
    find('#question-age').replaceChildren(element('b', '', 'Waiting for ', age(task.stateSince)));
    const { prompt, question, summary } = task;
    setText(find('#question-text'), readable(prompt?.text ?? question ?? ''));
    find('#question-cut').hidden = prompt?.isWhole !== false;
    const options = (prompt?.options ?? []).map(({ label }) => element('li', '', printable(label)));
    find('#question-options').replaceChildren(...options);
    find('#summary').hidden = !summary;
    setText(find('#summary'), printable(summary ?? ''));
  }

  /** @param {Tab} tab */
  pick(tab) {
    if (tab === this.tab || find(`#tab-${tab}`).hidden) return;
    this.#select(tab);
    this.#onTab();
  }

  /**
   * Offers the conversation if an agent has run in the task. A finished one opens on it.
   * @param {Session} session
   * @param {AbortSignal} signal
   */
  async lookForConversation(session, signal) {
    const { task } = this;
    const button = find('#tab-conversation');
    if (!task || !button.hidden) return;
    const query = { task: task.id, stream: /** @type {const} */ ('conversation'), since: 0, last: 0 };
    const { progress } = await session.ask(CALLS.snapshot, query, signal);
    if (progress.agentSpans.length === 0 || this.task?.key !== task.key) return;
    button.hidden = false;
    if (hasEnded(task) && this.tab === 'screen') this.pick('conversation');
  }

  /** @param {Tab} selected */
  #select(selected) {
    this.tab = selected;
    for (const tab of TABS) {
      find(`#tab-${tab}`).ariaSelected = String(tab === selected);
      // Unlike `hidden`, this keeps a pane's layout, and so its place in the scroll.
      this.panes[tab].root.inert = tab !== selected;
    }
  }
}
