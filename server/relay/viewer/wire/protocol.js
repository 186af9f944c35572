// The envelope of every message, as `medulla_model::protocol` defines it, less what the page never sends.

import * as compact from './bincode.js';
import { rest } from './codec.js';
import { bool, oneOf, open, string, struct, u16, u64 } from './msgpack.js';
import { Frame } from './screen.js';
import { TaskInfo } from './task.js';

/** @import { Codec, Value, Variant } from './codec.js' */

export const VERSION = 2;

/** What each half of a handshake carries. A later release may say more than its version. */
export const Introduction = compact.struct({ version: compact.u32, more: rest });

/**
 * One byte for the kind, then its body. A kind of a later release is read as `null`.
 * @type {<V extends Record<string, Codec<any>>>(kinds: V) => Codec<Variant<V> | null>}
 */
function envelope(kinds) {
  const tags = Object.keys(kinds);
  return {
    read(from) {
      const tag = tags.at(from.byte());
      if (tag !== undefined) return { tag, value: kinds[tag].read(from) };
      rest.read(from);
      return null;
    },
    write(to, message) {
      if (!message) throw new TypeError('a message must be of some kind');
      to.push(tags.indexOf(String(message.tag)));
      kinds[message.tag].write(to, message.value);
    },
  };
}

/** @typedef {Value<typeof Refusal>} Refusal */
const Refusal = struct({
  kind: open(oneOf(['failed', 'unsupported', 'forbidden', 'unreadable', 'too_large', 'busy']), 'unknown'),
  message: string,
});

/** @typedef {NonNullable<Value<typeof Request>>} Request */
export const Request = envelope({
  Ack: compact.struct({ task: compact.u64, seq: compact.u64 }),
  Subscribe: struct({ task: u64, maxFps: u16, resync: bool }),
  Unsubscribe: compact.u64,
  Call: compact.struct({ id: compact.u32, name: compact.string, arguments: rest }),
  Cancel: compact.u32,
});

/** @typedef {NonNullable<Value<typeof Reply>>} Reply */
export const Reply = envelope({
  Frame: compact.tuple(compact.u64, Frame),
  Status: TaskInfo,
  Closed: struct({ task: u64, refusal: Refusal }),
  Answer: compact.tuple(compact.u32, rest),
  Refused: compact.tuple(compact.u32, Refusal),
  Goodbye: Refusal,
});
