// What the page says to its relay, and through it to the host, as `medulla_link` defines it.

import { Refused } from '../base/errors.js';
import { bytes, choice, fixedBytes, oneOf, option, struct, tuple, u32, u64, vec } from './bincode.js';
import { unit } from './codec.js';

/** @import { Value } from './codec.js' */

export const MAX_BATCH = 32;
export const MAX_PUSHED = 34 << 10;
export const MAX_BODY = MAX_BATCH * MAX_PUSHED;

const Address = fixedBytes(16);

/** @typedef {Value<typeof Owner>} Owner */
const Owner = struct({ key: fixedBytes(32), role: choice({ Viewer: Address }) });

/** @typedef {Value<typeof Cursor>} Cursor */
const Cursor = struct({ series: u32, id: u64 });

/** @typedef {Value<typeof Letter>} Letter */
export const Letter = struct({ to: option(Address), payload: bytes });
export const Envelope = struct({ from: option(Address), payload: bytes });

export const Open = struct({ owner: Owner, cursor: option(Cursor) });
export const Poll = struct({ owner: Owner, cursor: option(Cursor), limit: u32 });
export const Post = struct({ owner: Owner, letters: vec(Letter) });

const Refusal = oneOf([
  'the relay wants its token',
  'the relay is full',
  'the relay takes no more so quickly',
  'the relay takes nothing so large',
  'the mailbox was closed, or opened again',
  'the relay has lost its connection to NATS',
]);

/** @template T @typedef {{ tag: 'Ok', value: T } | { tag: 'Err', value: string }} Outcome */

export const Done = choice({ Ok: unit, Err: Refusal });
export const Polled = choice({ Ok: struct({ after: Cursor, envelopes: vec(Envelope) }), Err: Refusal });

/** @type {<T>(outcome: Outcome<T>) => T} */
export function unwrap(outcome) {
  if (outcome.tag === 'Err') throw new Refused(outcome.value);
  return outcome.value;
}

/** @typedef {Value<typeof Body>} Body */
const Body = choice({ Data: tuple(u64, bytes), Hello: bytes, Welcome: bytes, Reset: unit, Reject: unit });

export const Packet = struct({ session: u32, body: Body });
