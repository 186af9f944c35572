// Checks that the page can run, and wires the browser's events to it.

import { App } from './app.js';
import { Fatal, reasonOf } from './base/errors.js';
import { generateKeyPair } from './link/noise.js';
import { parseLink } from './link/url.js';
import { loadLinks, permitRelays } from './model/added-links.js';
import { find, setText } from './ui/dom.js';
import { sentence, tickAges } from './ui/words.js';

async function requireCryptography() {
  if (!isSecureContext) {
    throw new Fatal(
      'browsers decrypt only on HTTPS or localhost, and this page came over plain HTTP. ' +
        'Reach the relay over HTTPS, or give the link to `medulla attach`',
    );
  }
  await generateKeyPair().catch(() => {
    throw new Fatal(
      'this browser has no X25519 in WebCrypto. Update it, or give the link to `medulla attach`',
    );
  });
}

/** @param {App} app */
function bindKeys({ view }) {
  const { zoom } = view.panes.screen;
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    s: () => view.pick('screen'),
    c: () => view.pick('conversation'),
    o: () => view.pick('output'),
    '+': () => zoom.step(1),
    '=': () => zoom.step(1),
    '-': () => zoom.step(-1),
    0: () => zoom.fit(),
    Escape: () => find('#back').click(),
  };
  addEventListener('keydown', ({ key, ctrlKey, metaKey, altKey }) => {
    if (view.task && !ctrlKey && !metaKey && !altKey && !document.querySelector('dialog[open]'))
      actions[key]?.();
  });
}

/** @type {App | undefined} */
let app;
const [home] = location.hash.split('/');

addEventListener('hashchange', () => {
  // Browsers do not load a page again for a corrected secret.
  if (location.hash.split('/')[0] === home) app?.open(parseLink(location.href).task);
  else location.reload();
});

try {
  await requireCryptography();
  const link = parseLink(location.href);
  const added = await loadLinks(link);
  if (permitRelays(added.map(({ href }) => parseLink(href)))) {
    app = new App(link, added);
    bindKeys(app);
    document.addEventListener('visibilitychange', () => app?.refresh());
    setInterval(tickAges, 1000);
  }
} catch (error) {
  document.body.dataset.health = 'failed';
  setText(find('#health'), 'Not connected');
  setText(find('#notice'), sentence(reasonOf(error)));
}
