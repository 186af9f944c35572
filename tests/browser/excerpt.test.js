// How changes fold into the stretch of transcript that the page holds.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Excerpt, MAX_PARTS } from '../../server/relay/viewer/model/excerpt.js';

function block(lines, { id, seq = id, rev = id, kind = 'Output' }) {
  const text = lines.map((line) => `${line}\n`).join('');
  return { kind, id, seq, rev, text, stamps: [{ count: lines.length }], continues: false, message: null };
}

const texts = (excerpt) => excerpt.parts().map(({ text }) => text);

test('parts are upserted by id, ordered by seq, and retracted', () => {
  const excerpt = new Excerpt();
  excerpt.fold([block(['same', 'same', 'gone'], { id: 1 })]);
  excerpt.fold([
    block([''], { id: 3, rev: 4, kind: 'Retracted' }),
    block(['moved'], { id: 2, seq: 3, rev: 5 }),
    block(['inserted'], { id: 4, seq: 2, rev: 6 }),
    block(['outdated'], { id: 2 }),
  ]);
  assert.deepEqual(texts(excerpt), ['same', 'inserted', 'moved']);
});

test('trimming narrows the range, so what was cut stays out', () => {
  const lines = Array.from({ length: MAX_PARTS + 1 }, (_, index) => String(index));
  for (const [keep, edge, text] of [
    ['start', 0, '0'],
    ['end', -1, String(MAX_PARTS)],
  ]) {
    const excerpt = new Excerpt();
    excerpt.fold([block(lines, { id: 0 })]);
    excerpt.trim(keep);
    excerpt.fold([block(lines, { id: 0, rev: 10_000 })]);
    assert.equal(texts(excerpt).length, MAX_PARTS * 0.75);
    assert.equal(texts(excerpt).at(edge), text);
  }
});

test('long parts are bounded by their text', () => {
  const excerpt = new Excerpt();
  excerpt.fold([block(Array(100).fill('x'.repeat(64 << 10)), { id: 0 })]);
  excerpt.trim('end');
  assert.equal(texts(excerpt).length, 24);
});
