// The viewer protocol, as `medulla_model::viewer` defines it, up to the last variants that the page uses.

import { bool, choice, option, string, struct, tuple, u16, u32, u64, unit, vec } from './bincode.js';
import { Frame } from './screen.js';
import { Grant, TaskInfo } from './task.js';
import { Changes, ChangesQuery, SealedPage, SealedQuery, Snapshot, SnapshotQuery } from './transcript.js';

/** @import { Value } from './bincode.js' */

export const VERSION = 1;

/** @typedef {Value<typeof Query>} Query */
const Query = choice({
  List: struct({ all: bool }),
  Find: string,
  Screen: u64,
  Wait: u64,
  Snapshot: SnapshotQuery,
  Sealed: SealedQuery,
  Changes: ChangesQuery,
  Grant: unit,
  Roster: option(u32),
});

/** @typedef {Value<typeof Answer>} Answer */
const Answer = choice({
  Tasks: vec(TaskInfo),
  Task: TaskInfo,
  Screen: Frame,
  Snapshot,
  Sealed: SealedPage,
  Changes,
  Grant,
  Roster: struct({ version: u32, tasks: vec(TaskInfo) }),
});

/** The kind of answer to each query that the page makes. */
export const ANSWER_TO = /** @type {const} */ ({
  Find: 'Task',
  Snapshot: 'Snapshot',
  Sealed: 'Sealed',
  Changes: 'Changes',
  Grant: 'Grant',
  Roster: 'Roster',
});

/** @typedef {Value<typeof Request>} Request */
export const Request = choice({
  Ack: struct({ task: u64, seq: u64 }),
  Subscribe: struct({ task: u64, maxFps: u16, resync: bool }),
  Unsubscribe: struct({ task: u64 }),
  Call: tuple(u32, Query),
});

/** @typedef {Value<typeof Reply>} Reply */
export const Reply = choice({
  Frame: tuple(u64, Frame),
  Status: TaskInfo,
  Closed: tuple(u64, string),
  Answer: tuple(u32, choice({ Ok: Answer, Err: string })),
  Goodbye: string,
});
