// What each part of a transcript looks like.

import { withoutSgr } from '../model/sgr.js';
import { element } from './dom.js';
import { paintText } from './paint.js';
import { moment, printable } from './words.js';

/** @import { Part } from '../model/excerpt.js' */
/** @import { Message } from '../wire/block.js' */

const ROLES = { user: 'User', assistant: 'Assistant', tool: 'Tool', system: 'System', unknown: 'Unknown' };

/** @type {Record<Message['kind'], { label?: string, folds?: boolean }>} */
const KINDS = {
  text: {},
  thinking: { label: 'Thinking', folds: true },
  tool_call: { label: 'Tool call', folds: true },
  tool_result: { label: 'Result', folds: true },
  command: { label: 'Command' },
  error: { label: 'Error', folds: true },
  plan: { label: 'Plan' },
  summary: { label: 'Summary', folds: true },
  notice: { label: 'Notice', folds: true },
  unknown: { folds: true },
};

/** Text that may fold does so past either limit. */
const FOLD_LINES = 8;
const FOLD_CHARS = 800;
const PREVIEW_LINES = 3;

/** @param {Part} part */
export function renderPart(part) {
  return part.message ? renderMessage(part, part.message) : renderLine(part);
}

/** @param {Part} part */
function renderLine({ text, continues }) {
  return element('div', continues ? 'line continues' : 'line', paintText(continues ? text : `${text}\n`));
}

/** @type {(part: Part, message: Message) => HTMLElement} */
function renderMessage({ text, createdAt }, { role, kind, call, isError }) {
  const { label = ROLES[role], folds } = KINDS[kind];
  const heading = element('header', '', element('b', '', isError ? 'Failed' : label), ' ');
  if (call) heading.append(element('span', 'call', printable(call)), ' ');
  heading.append(element('time', '', moment(createdAt)));
  const lines = withoutSgr(text).trimEnd().split('\n');
  const isLong = lines.length > FOLD_LINES || text.length > FOLD_CHARS;
  return element(
    'article',
    `message ${role} ${kind}${isError ? ' error' : ''}`,
    heading,
    folds && isLong ? fold(text, lines) : body(text),
  );
}

/** @param {string} text */
const body = (text) => element('div', 'body', paintText(text));

/** @type {(text: string, lines: string[]) => HTMLElement} */
function fold(text, lines) {
  const preview = element(
    'span',
    'body preview',
    lines.slice(0, PREVIEW_LINES).join('\n').slice(0, FOLD_CHARS),
  );
  const size = lines.length > FOLD_LINES ? `${lines.length} lines` : `${text.length} characters`;
  const folded = element('details', '', element('summary', '', preview, element('span', 'more', size)));
  // Most are never opened, so their elements are not made until then.
  folded.addEventListener('toggle', () => folded.append(body(text)), { once: true });
  return folded;
}
