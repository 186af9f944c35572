// Reads a share link: `RELAY/s/ADDRESS#SECRET`, to which a viewer may add `/TASK`.

import { fromBase64Url } from '../base/bytes.js';
import { Fatal } from '../base/errors.js';

/** @import { Bytes } from '../base/bytes.js' */
/** @typedef {{ hostPublic: Bytes, password: Bytes }} Secret */
/** @typedef {{ relay: URL, address: Bytes, secret: Secret, home: string, task: string | null }} Link */

/**
 * @param {string} href
 * @returns {Link} Its `home` is the fragment without a task.
 */
export function parseLink(href) {
  // Mail and chat programs wrap links in these.
  const text = href.replace(/^[\s<"']+|[\s>"']+$/g, '');
  const url = URL.canParse(text) ? new URL(text) : null;
  if (!url?.protocol.startsWith('http') || !url.pathname.includes('/s/'))
    throw new Fatal('that is not a share link');
  const [home, task] = url.hash.split('/');
  if (!home) throw new Fatal('the link lacks its #secret; copy all of it');
  const secret = piece(home.slice(1), 48);
  return {
    relay: new URL('..', url),
    address: piece(url.pathname.slice(url.pathname.lastIndexOf('/') + 1), 16),
    secret: { hostPublic: secret.subarray(0, 32), password: secret.subarray(32) },
    home,
    task: task ? percentDecode(task) : null,
  };
}

/**
 * @param {string} text
 * @param {number} length How many bytes it must spell.
 */
function piece(text, length) {
  if (text.length !== Math.ceil((length * 4) / 3) || !/^[\w-]+$/.test(text)) {
    throw new Fatal('the link is damaged or cut short; copy all of it');
  }
  return fromBase64Url(text);
}

/** @param {string} text */
function percentDecode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // A name may have a '%' of its own.
  }
}
