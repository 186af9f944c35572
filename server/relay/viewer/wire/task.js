// Tasks and grants, as `medulla_model::task` and `medulla_model::share` define them.

import { checked, choice, option, string, struct, u8, u32, u64, unit, vec } from './bincode.js';
import { Size } from './screen.js';

/** @import { Value } from './bincode.js' */

export const TaskName = checked(
  string,
  (name) =>
    /^(?![-\p{White_Space}])[^\p{Cc}\u2028-\u202e\u2066-\u2069:/]{1,64}(?<!\p{White_Space})$/u.test(name),
  'a bad task name',
);

const State = choice({
  Starting: unit,
  Working: unit,
  Waiting: unit,
  Idle: unit,
  Exited: choice({ Code: u8, Signal: u8 }),
  Lost: unit,
  Parked: unit,
});

/** @typedef {Value<typeof TaskInfo>} TaskInfo */
export const TaskInfo = struct({
  id: u64,
  name: TaskName,
  state: State,
  stateSince: u64,
  question: option(string),
  pid: option(u32),
  command: vec(string),
  cwd: string,
  size: Size,
  parent: option(u64),
  createdAt: u64,
  rev: u64,
  watchers: option(u32),
});

/** @typedef {Value<typeof Grant>} Grant */
export const Grant = struct({ scope: choice({ All: unit, Only: vec(u64) }), expiresAt: option(u64) });

/** @param {number} id */
export const spellId = (id) => id.toString(16).padStart(12, '0');

/** @param {TaskInfo} task */
export const hasEnded = ({ state }) => state.tag === 'Exited' || state.tag === 'Lost';
