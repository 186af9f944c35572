// Headless Chromium, which can reach only loopback.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

import { chromium } from 'playwright-core';

/** Leads to loopback, but a browser does not know that, so over HTTP it is an insecure origin. */
export const REMOTE_HOST = 'relay.test';

function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const paths = process.env.PATH.split(delimiter).flatMap((path) => names.map((name) => join(path, name)));
  return (
    process.env.CHROMIUM ?? paths.find(existsSync) ?? assert.fail('put chromium on PATH, or set CHROMIUM')
  );
}

export function launch() {
  const args = [`--host-resolver-rules=MAP ${REMOTE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`];
  return chromium.launch({ executablePath: findChromium(), args: [...args, '--no-proxy-server'] });
}
