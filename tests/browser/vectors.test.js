// The page's decoder and replica against what the Rust model wrote down. No browser is needed.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { Malformed } from '../../server/relay/viewer/base/errors.js';
import { partsOf } from '../../server/relay/viewer/model/excerpt.js';
import { Replica } from '../../server/relay/viewer/model/replica.js';
import { isSameStyle } from '../../server/relay/viewer/model/screen.js';
import { styledPieces } from '../../server/relay/viewer/model/sgr.js';
import { decode, encode } from '../../server/relay/viewer/wire/bincode.js';
import { Reply, Request, VERSION } from '../../server/relay/viewer/wire/protocol.js';
import { Frame, PLAIN, Style } from '../../server/relay/viewer/wire/screen.js';

const lines = readFileSync(new URL('vectors.jsonl', import.meta.url), 'utf8')
  .trimEnd()
  .split('\n');

function vectors(kind) {
  const found = lines.map((line) => JSON.parse(line)).filter((vector) => kind in vector);
  assert.notEqual(found.length, 0);
  return found;
}

const fromHex = (hex) => new Uint8Array(Buffer.from(hex, 'hex'));
const toHex = (bytes) => Buffer.from(bytes).toString('hex');

/** A decoded value, as serde writes it in JSON. */
function asSerde(value) {
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map(asSerde);
  if ('tag' in value) return value.value === null ? value.tag : { [value.tag]: asSerde(value.value) };
  const snakeCase = (name) => name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [snakeCase(name), asSerde(field)]));
}

function describeScreen({ rows, ...rest }) {
  const glyph = ({ text, wide, style }) =>
    isSameStyle(style, PLAIN) ? [text, 1 + wide] : [text, 1 + wide, toHex(encode(Style, style))];
  return { ...rest, rows: rows.map((row) => row.filter(Boolean).map(glyph)) };
}

test('the page speaks the same version', () => {
  assert.equal(VERSION, vectors('version')[0].version);
});

test('requests are the same bytes', () => {
  for (const { request, value } of vectors('request')) {
    const decoded = decode(Request, fromHex(request));
    assert.deepEqual(asSerde(decoded), value);
    assert.equal(toHex(encode(Request, decoded)), request);
  }
});

test('replies are read, or refused, alike', () => {
  for (const { reply, value } of vectors('reply')) {
    if (value === null) assert.throws(() => decode(Reply, fromHex(reply)), Malformed, reply);
    else assert.deepEqual(asSerde(decode(Reply, fromHex(reply))), value);
  }
});

test('a reply cut short anywhere is refused', () => {
  for (const { reply } of vectors('reply').filter(({ value }) => value !== null)) {
    const bytes = fromHex(reply);
    for (const length of bytes.keys())
      assert.throws(() => decode(Reply, bytes.subarray(0, length)), Malformed);
  }
});

test('blocks divide into the same parts', () => {
  for (const { reply, parts } of vectors('parts')) {
    const [, answer] = decode(Reply, fromHex(reply)).value;
    const found = answer.value.value.blocks.flatMap((block) => [...partsOf(block)]);
    assert.deepEqual(
      found.map((part) => [part.seq, part.rev, part.createdAt, part.text, part.continues]),
      parts,
    );
  }
});

test('SGR sequences give back their styles', () => {
  for (const { sgr, style } of vectors('sgr')) {
    assert.deepEqual(asSerde([...styledPieces(`\x1b[1;31m${sgr}x`)]), [{ text: 'x', style }]);
  }
});

test('frames have the same outcomes, and give the same screens', () => {
  let replica;
  for (const { frame, first, outcome, screen } of vectors('frame')) {
    if (first) replica = new Replica();
    const receive = () => replica.receive(decode(Frame, fromHex(frame)));
    if (outcome.startsWith('malformed')) assert.throws(receive, { message: outcome }, frame);
    else assert.equal(receive(), outcome, frame);
    assert.deepEqual(replica.screen && describeScreen(replica.screen), screen, frame);
  }
});
