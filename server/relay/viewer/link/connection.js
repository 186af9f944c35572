// Opens one session after another, for as long as the link can work.

import { Backoff, Scope } from '../base/async.js';
import { Fatal, reasonOf } from '../base/errors.js';
import { Channel, Rejected, Silence } from './channel.js';
import { Mailbox } from './mailbox.js';
import { Session } from './session.js';

/** @import { Link } from './url.js' */

/** One rejection may be a damaged hello; this many in a row are a wrong secret. */
const REJECTIONS = 5;

/**
 * Throws why the link can never work again.
 * @param {Link} link
 * @param {{ onSession(session: Session): void, onLost(reason: string): void }} listener
 * @param {AbortSignal} parent
 * @returns {Promise<never>}
 */
export async function keepConnected(link, listener, parent) {
  const lifetime = new Scope(parent);
  const { signal } = lifetime;
  const mailbox = new Mailbox(link, signal);
  const patience = new Backoff(1000, 8000);
  const pause = new Backoff(20, 1000);
  let rejections = 0;
  let isSecretProven = false;
  let welcomeMs = patience.next();

  for (let number = 1; ; number++) {
    try {
      while (!mailbox.isOpen) {
        const event = await mailbox.events.next(signal);
        if (event.tag === 'closed') listener.onLost(event.reason);
      }
      mailbox.events.drain();
      const channel = new Channel(mailbox, number);
      const keys = await channel.handshake(link.secret, welcomeMs, signal);
      isSecretProven = true;
      pause.reset();
      const session = new Session(channel, signal);
      listener.onSession(session);
      await session.run(keys);
    } catch (error) {
      rejections = error instanceof Rejected && !isSecretProven ? rejections + 1 : 0;
      if (rejections === REJECTIONS)
        lifetime.abort(new Fatal("the link's secret is wrong; copy all of it again"));
      if (error instanceof Fatal) lifetime.abort(error);
      signal.throwIfAborted();
      if (error instanceof Silence) {
        welcomeMs = patience.next();
        mailbox.redial();
      }
      listener.onLost(reasonOf(error));
      // A host that comes back is announced, which ends the pause.
      await mailbox.events.nextWithin(pause.next(), signal);
    }
  }
}
