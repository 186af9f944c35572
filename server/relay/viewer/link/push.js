// Carries letters on a WebSocket.

import { Scope, onAbort } from '../base/async.js';
import { check } from '../base/errors.js';
import { decode, encode } from '../wire/codec.js';
import { Done, Envelope, Letter, MAX_PUSHED, Open, unwrap } from '../wire/link.js';

/** @import { Line } from './mailbox.js' */

const OPEN_PATIENCE_MS = 4000;

/**
 * Opens the mailbox for push. Envelopes are delivered from then on.
 * @param {Line} line
 * @param {AbortSignal} parent
 * @returns {Promise<() => Promise<never>>} Sends letters until the socket fails.
 */
export function openPush(line, parent) {
  const socket = new WebSocket(new URL('v1/push', line.relay).href.replace('http', 'ws'));
  socket.binaryType = 'arraybuffer';
  const scope = new Scope(parent);
  const patience = setTimeout(() => scope.abort(new Error('the relay does not answer')), OPEN_PATIENCE_MS);

  async function carry() {
    for (;;) socket.send(encode(Letter, await line.outbox.next(scope.signal)));
  }

  return new Promise((resolve, reject) => {
    let isOpen = false;
    socket.onopen = () => socket.send(encode(Open, line));
    socket.onclose = ({ reason }) => scope.abort(new Error(reason || 'the relay cannot be reached'));
    socket.onmessage = ({ data }) => {
      try {
        check(data instanceof ArrayBuffer && data.byteLength <= MAX_PUSHED, 'not an envelope');
        if (isOpen) return line.deliver(decode(Envelope, new Uint8Array(data)).payload);
        unwrap(decode(Done, new Uint8Array(data)));
        isOpen = true;
        clearTimeout(patience);
        resolve(/** @type {() => Promise<never>} */ (carry));
      } catch (error) {
        scope.abort(error);
      }
    };
    onAbort(scope.signal, () => {
      clearTimeout(patience);
      socket.close();
      reject(scope.signal.reason);
    });
  });
}
