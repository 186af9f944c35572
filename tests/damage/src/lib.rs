//! Damaged copies of good input, which reach further into a decoder than random bytes do.
//!
//! Each crate keeps its fuzzers in a module named `fuzz`. `tests/long` runs those on many more cases.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

/// A few small changes, for any bytes.
#[derive(Clone, Debug)]
pub struct Damage(Vec<Splice>);

#[derive(Clone, Debug)]
struct Splice {
    at: Index,
    cut: usize,
    insert: Vec<u8>,
}

impl Damage {
    /// A damaged copy of `bytes`. Now and then, that is the same as they are.
    pub fn to(&self, bytes: impl Into<Vec<u8>>) -> Vec<u8> {
        let mut bytes = bytes.into();
        for Splice { at, cut, insert } in &self.0 {
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + cut), insert.iter().copied());
        }
        bytes
    }
}

/// Half of all damage is in one place, since a message with more seldom gets past its decoder.
pub fn damage() -> impl Strategy<Value = Damage> {
    let splices = |count| prop::collection::vec(splice(), count);
    prop_oneof![splices(1..2), splices(2..6)].prop_map(Damage)
}

fn splice() -> impl Strategy<Value = Splice> {
    let syntax = "[0-9]{1,12}|[;:?\x1b\x07\"\\\\{}\\[\\]\n]".prop_map(String::into_bytes);
    let change = prop_oneof![
        (Just(1), prop::collection::vec(any::<u8>(), 1)),
        (0..4usize, prop::collection::vec(any::<u8>(), 0..4)),
        (0..4usize, syntax),
        (0..4usize, large_number()),
    ];
    (any::<Index>(), change).prop_map(|(at, (cut, insert))| Splice { at, cut, insert })
}

/// The largest number or length of some width: bare, in bincode, or in MessagePack.
fn large_number() -> impl Strategy<Value = Vec<u8>> {
    let markers_and_widths = [(0xff, 8), (251, 2), (252, 4), (253, 8), (0xcf, 8), (0xdb, 4), (0xdd, 4)];
    prop::sample::select(markers_and_widths.to_vec())
        .prop_map(|(marker, width)| [vec![marker], vec![0xff; width]].concat())
}

/// The same cases on every run. `PROPTEST_CASES` says how many.
pub fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() }
}
