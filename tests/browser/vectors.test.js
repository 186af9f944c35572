// The page's decoder and replica against what the Rust model wrote down. No browser is needed.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { Malformed } from '../../server/relay/viewer/base/errors.js';
import { partsOf } from '../../server/relay/viewer/model/excerpt.js';
import { Replica } from '../../server/relay/viewer/model/replica.js';
import { isSameStyle } from '../../server/relay/viewer/model/screen.js';
import { styledPieces } from '../../server/relay/viewer/model/sgr.js';
import { CALLS } from '../../server/relay/viewer/wire/calls.js';
import { decode, encode } from '../../server/relay/viewer/wire/codec.js';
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

const repliesAndAnswers = () => [
  ...vectors('reply').map(({ reply, value }) => ({ codec: Reply, hex: reply, value })),
  ...vectors('answer').map(({ call, answer, value }) => ({ codec: CALLS[call].answer, hex: answer, value })),
];

/** A decoded value, as serde writes it in JSON. An unknown variant has no name there. */
function asSerde(value) {
  if (value === 'unknown') return null;
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value) || value instanceof Uint8Array) return [...value].map(asSerde);
  if ('tag' in value)
    return value.value === null ? asSerde(value.tag) : { [value.tag]: asSerde(value.value) };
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

test('the arguments of calls are the same bytes', () => {
  for (const { call, query, value } of vectors('query')) {
    const decoded = decode(CALLS[call].query, fromHex(query));
    assert.deepEqual(asSerde(decoded), value);
    assert.equal(toHex(encode(CALLS[call].query, decoded)), query);
  }
});

test('every call of the page has vectors', () => {
  for (const kind of ['query', 'answer'])
    assert.deepEqual(new Set(vectors(kind).map(({ call }) => call)), new Set(Object.keys(CALLS)));
});

test('replies and answers are read, or refused, alike', () => {
  for (const { codec, hex, value } of repliesAndAnswers()) {
    if (value === null) assert.throws(() => decode(codec, fromHex(hex)), Malformed, hex);
    else assert.deepEqual(asSerde(decode(codec, fromHex(hex))), value, hex);
  }
});

test('a reply of a later kind is ignored', () => {
  for (const { ignored } of vectors('ignored')) assert.equal(decode(Reply, fromHex(ignored)), null);
});

test('a reply or an answer cut short anywhere is refused', () => {
  // The envelope of an answer leaves its end to the call.
  for (const { codec, hex } of repliesAndAnswers().filter(({ value }) => value && !value.Answer)) {
    const bytes = fromHex(hex);
    for (const length of bytes.keys())
      assert.throws(() => decode(codec, bytes.subarray(0, length)), Malformed, hex);
  }
});

test('a reply or an answer with any byte changed is read or refused, and breaks nothing', () => {
  const telling = [0x00, 0x7f, 0x8f, 0x9f, 0xc0, 0xc1, 0xcf, 0xdb, 0xdd, 0xdf, 0xfd, 0xff];
  for (const [index, { codec, hex }] of repliesAndAnswers().entries()) {
    const bytes = fromHex(hex);
    for (const at of bytes.keys()) {
      try {
        decode(codec, bytes.with(at, telling[(index + at) % telling.length]));
      } catch (error) {
        assert.ok(error instanceof Malformed, `${hex} at ${at}: ${error.stack}`);
      }
    }
  }
});

test('an unknown field may be nested without end', () => {
  const grant = `82${toHex(Buffer.from('\xa5later', 'latin1'))}${'91'.repeat(1e6)}c0`;
  const scope = toHex(Buffer.from('\xa5scope\xa3all', 'latin1'));
  assert.equal(decode(CALLS.grant.answer, fromHex(grant + scope)).scope.tag, 'all');
});

test('blocks divide into the same parts', () => {
  for (const { answer, parts } of vectors('parts')) {
    const found = decode(CALLS.sealed.answer, fromHex(answer)).blocks.flatMap((block) => [...partsOf(block)]);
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
