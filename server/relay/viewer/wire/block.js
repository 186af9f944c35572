// Runs of a transcript's parts, as `medulla_model::transcript::Block` defines them.

import { bool, bytes, oneOf, option, string, struct, u32, u64, vec } from './bincode.js';
import { checked, inside } from './codec.js';
import * as named from './msgpack.js';

/** @import { Value } from './codec.js' */

const Role = named.oneOf(['user', 'assistant', 'tool', 'system']);

const MessageKind = named.oneOf([
  'text',
  'thinking',
  'tool_call',
  'tool_result',
  'command',
  'error',
  'plan',
  'summary',
  'notice',
]);

/** @typedef {Value<typeof Message>} Message */
const Message = named.struct({
  id: named.string,
  role: named.open(Role, 'unknown'),
  kind: named.open(MessageKind, 'unknown'),
  callId: named.option(named.string),
  call: named.option(named.string),
  isError: named.option(named.bool),
});

/** @typedef {Value<typeof UncheckedBlock>} Block */
const UncheckedBlock = struct({
  task: u64,
  kind: oneOf(['Output', 'Retracted', 'Removed', 'Message'], 'Unknown'),
  id: u64,
  seq: u64,
  rev: u64,
  stamps: vec(struct({ count: u32, createdAt: u64, updatedAt: u64 })),
  text: string,
  continues: bool,
  message: option(inside(bytes, Message)),
});

/** Any control character but a tab, a line end, or the start of an SGR sequence. */
// eslint-disable-next-line no-control-regex
const STRAY_CONTROL = /(?![\t\n]|\x1b\[[0-;]*m)\p{Cc}/u;

/** @param {Block} block */
function isSound({ kind, stamps, text, message }) {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return (
    (kind === 'Unknown' || (message !== null) === (kind === 'Message')) &&
    stamps.reduce((sum, stamp) => sum + stamp.count, 0) === (message ? 1 : lines) &&
    text.endsWith('\n') &&
    !STRAY_CONTROL.test(text)
  );
}

export const Block = checked(UncheckedBlock, isSound, 'an unsound transcript block');
