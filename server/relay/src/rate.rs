//! Limits on how fast something may happen.

use std::num::NonZeroU32;

use governor::Quota;

pub struct Rate {
    pub per_second: u32,
    /// How much may come at once.
    pub burst: u32,
}

impl Rate {
    pub fn quota(&self) -> Quota {
        let positive = |number| NonZeroU32::new(number).expect("limits are positive");
        Quota::per_second(positive(self.per_second)).allow_burst(positive(self.burst))
    }
}
