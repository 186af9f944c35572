// Tasks and grants, as `medulla_model::task` and `medulla_model::share` define them.

import { checked, unit } from './codec.js';
import {
  bool,
  choice,
  list,
  oneOf,
  open,
  option,
  pair,
  string,
  struct,
  u8,
  u16,
  u32,
  u64,
} from './msgpack.js';
import { checkedSize } from './screen.js';

/** @import { Value } from './codec.js' */

export const TaskName = checked(
  string,
  (name) =>
    /^(?![-\p{White_Space}])[^\p{Cc}\u2028-\u202e\u2066-\u2069:/]{1,64}(?<!\p{White_Space})$/u.test(name),
  'a bad task name',
);

const KnownState = choice({
  starting: unit,
  working: unit,
  waiting: unit,
  idle: unit,
  exited: choice({ code: u8, signal: u8 }),
  lost: unit,
  parked: unit,
});

const State = open(KnownState, { tag: 'unknown', value: null });

const Prompt = struct({
  id: u64,
  kind: open(oneOf(['permission', 'choice', 'text', 'secret']), 'unknown'),
  text: string,
  isWhole: bool,
  options: list(struct({ label: string, detail: option(string) })),
  isMultiple: bool,
});

const Outcome = open(oneOf(['done', 'failed', 'limited', 'interrupted', 'killed']), 'unknown');

/** @typedef {Value<typeof TaskInfo>} TaskInfo */
export const TaskInfo = struct({
  id: u64,
  name: TaskName,
  state: State,
  stateSince: u64,
  question: option(string),
  prompt: option(Prompt),
  outcome: option(Outcome),
  summary: option(string),
  unseen: option(bool),
  turns: option(u32),
  directory: option(string),
  branch: option(string),
  agent: option(string),
  pid: option(u32),
  command: list(string),
  cwd: string,
  size: checkedSize(pair(u16)),
  parent: option(u64),
  createdAt: u64,
  rev: u64,
  watchers: option(u32),
});

/** @typedef {Value<typeof Grant>} Grant */
export const Grant = struct({ scope: choice({ all: unit, only: list(u64) }), expiresAt: option(u64) });

/** @param {number} id */
export const spellId = (id) => id.toString(16).padStart(12, '0');

/** @param {TaskInfo} task */
export const hasEnded = ({ state }) => state.tag === 'exited' || state.tag === 'lost';

/** @param {TaskInfo} task */
export const hasFailed = ({ outcome }) => outcome === 'failed' || outcome === 'limited';
