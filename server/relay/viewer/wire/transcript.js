// Questions about transcripts and their answers, as `medulla_model::transcript` defines them.

import { vec } from './bincode.js';
import { Block } from './block.js';
import { inside } from './codec.js';
import { bytes, list, oneOf, option, pair, struct, u64 } from './msgpack.js';
import { TaskName } from './task.js';

/** @import { Value } from './codec.js' */

/** @typedef {Value<typeof Stream>} Stream */
const Stream = oneOf(['output', 'conversation']);

const Blocks = inside(bytes, vec(Block));

const Progress = struct({
  task: u64,
  name: TaskName,
  writing: option(u64),
  agentSpans: list(struct({ from: u64, until: option(u64), firstMessage: u64 })),
});

export const SnapshotQuery = struct({ task: u64, stream: Stream, since: u64, last: option(u64) });

export const SealedQuery = struct({
  task: u64,
  stream: Stream,
  from: u64,
  before: option(u64),
  since: u64,
  until: u64,
});

export const ChangesQuery = struct({
  task: option(u64),
  since: u64,
  stream: option(Stream),
  last: option(u64),
  follow: option(struct({ holding: list(pair(u64)) })),
});

/** @typedef {Value<typeof Snapshot>} Snapshot */
export const Snapshot = struct({ onScreen: Blocks, sealed: SealedQuery, progress: Progress });

export const SealedPage = struct({ blocks: Blocks, next: option(u64) });

/** @typedef {Value<typeof Changes>} Changes */
export const Changes = struct({ blocks: Blocks, through: u64, head: u64, tasks: list(Progress) });
