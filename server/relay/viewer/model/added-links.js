// The links that have been added to a link's list. The browser keeps them, encrypted with that link's
// secret: they are in no URL that could be passed on, and of no use to another page of the same origin.

import { concat, fromBase64Url, toBase64Url, utf8 } from '../base/bytes.js';

/** @import { Link } from '../link/url.js' */
/** @typedef {{ name: string, href: string, lastSeen: number | null }} AddedLink */

const NONCE_BYTES = 12;

/** @param {Link} link */
const slot = ({ address }) => `medulla.links.v1.${toBase64Url(address)}`;

/** @param {Link} link */
async function keyOf({ secret }) {
  const digest = await crypto.subtle.digest(
    'SHA-256',
    concat([utf8('medulla added links'), secret.password]),
  );
  return crypto.subtle.importKey('raw', digest, 'AES-GCM', false, ['encrypt', 'decrypt']);
}

/**
 * @param {Link} link
 * @returns {Promise<AddedLink[]>} None if the browser keeps nothing, or if the link's secret is wrong.
 */
export async function loadLinks(link) {
  try {
    const sealed = fromBase64Url(localStorage.getItem(slot(link)) ?? '');
    const cipher = { name: 'AES-GCM', iv: sealed.subarray(0, NONCE_BYTES) };
    const plain = await crypto.subtle.decrypt(cipher, await keyOf(link), sealed.subarray(NONCE_BYTES));
    return JSON.parse(new TextDecoder().decode(plain));
  } catch {
    return [];
  }
}

/**
 * Changes the links as they are stored, which another tab may have changed too.
 * @param {Link} link
 * @param {(links: AddedLink[]) => AddedLink[]} change
 */
export function updateLinks(link, change) {
  return navigator.locks.request(slot(link), async () => {
    const links = change(await loadLinks(link));
    if (links.length === 0) return localStorage.removeItem(slot(link));
    const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
    const sealed = await crypto.subtle.encrypt(
      { name: 'AES-GCM', iv },
      await keyOf(link),
      utf8(JSON.stringify(links)),
    );
    localStorage.setItem(slot(link), toBase64Url(concat([iv, new Uint8Array(sealed)])));
  });
}

/**
 * The page's policy lets it reach only the relays that its query names. If these links need another, or no
 * longer need one, this loads the page again.
 * @param {Link[]} links
 * @returns {boolean} Whether the page can stay.
 */
export function permitRelays(links) {
  const others = new Set(
    links.map(({ relay }) => relay.origin).filter((origin) => origin !== location.origin),
  );
  const url = new URL(location.href);
  if (url.searchParams.getAll('relay').join() === [...others].join()) return true;
  url.search = String(new URLSearchParams([...others].map((origin) => ['relay', origin])));
  location.replace(url);
  return false;
}
