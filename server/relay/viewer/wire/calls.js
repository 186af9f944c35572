// The calls that the page makes: its rows of the table in `medulla_model::protocol::calls`.

import { list, option, string, struct, u32 } from './msgpack.js';
import { Grant, TaskInfo } from './task.js';
import { Changes, ChangesQuery, SealedPage, SealedQuery, Snapshot, SnapshotQuery } from './transcript.js';

/** @import { Codec } from './codec.js' */
/** @template Q, A @typedef {{ name: string, query: Codec<Q>, answer: Codec<A> }} Call */

const Roster = struct({ version: u32, tasks: list(TaskInfo) });

/** @type {<Q, A>(name: string, query: Codec<Q>, answer: Codec<A>) => Call<Q, A>} */
const call = (name, query, answer) => ({ name, query, answer });

export const CALLS = {
  grant: call('grant', struct({}), Grant),
  roster: call('roster', struct({ seen: option(u32) }), Roster),
  find: call('find', struct({ name: string }), TaskInfo),
  snapshot: call('snapshot', SnapshotQuery, Snapshot),
  sealed: call('sealed', SealedQuery, SealedPage),
  changes: call('changes', ChangesQuery, Changes),
};
