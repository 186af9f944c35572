// Transcripts, as `medulla_model::transcript` defines them.

import { bool, checked, oneOf, option, string, struct, tuple, u32, u64, vec } from './bincode.js';
import { TaskName } from './task.js';

/** @import { Value } from './bincode.js' */

/** @typedef {Value<typeof Stream>} Stream */
const Stream = oneOf(['Output', 'Conversation']);

/** @typedef {Value<typeof Message>} Message */
const Message = struct({
  id: string,
  role: oneOf(['user', 'assistant', 'tool', 'system']),
  kind: oneOf([
    'text',
    'thinking',
    'tool_call',
    'tool_result',
    'command',
    'error',
    'plan',
    'summary',
    'notice',
  ]),
});

/** @typedef {Value<typeof UncheckedBlock>} Block */
const UncheckedBlock = struct({
  task: u64,
  kind: oneOf(['Output', 'Retracted', 'Removed', 'Message']),
  id: u64,
  seq: u64,
  rev: u64,
  stamps: vec(struct({ count: u32, createdAt: u64, updatedAt: u64 })),
  text: string,
  continues: bool,
  message: option(Message),
});

/** Any control character but a tab, a line end, or the start of an SGR sequence. */
// eslint-disable-next-line no-control-regex
const STRAY_CONTROL = /(?![\t\n]|\x1b\[[0-;]*m)\p{Cc}/u;

/** @param {Block} block */
function isSound({ kind, stamps, text, message }) {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return (
    (message !== null) === (kind === 'Message') &&
    stamps.reduce((sum, stamp) => sum + stamp.count, 0) === (message ? 1 : lines) &&
    text.endsWith('\n') &&
    !STRAY_CONTROL.test(text)
  );
}

const Block = checked(UncheckedBlock, isSound, 'an unsound transcript block');

const Progress = struct({
  task: u64,
  name: TaskName,
  writing: option(u64),
  agentSpans: vec(struct({ from: u64, until: option(u64), firstMessage: u64 })),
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
  follow: option(struct({ holding: vec(tuple(u64, u64)) })),
});

/** @typedef {Value<typeof Snapshot>} Snapshot */
export const Snapshot = struct({ onScreen: vec(Block), sealed: SealedQuery, progress: Progress });

export const SealedPage = struct({ blocks: vec(Block), next: option(u64) });

/** @typedef {Value<typeof Changes>} Changes */
export const Changes = struct({ blocks: vec(Block), through: u64, head: u64, tasks: vec(Progress) });
