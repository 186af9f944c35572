//! The patches to one screen from whatever its viewers hold. Viewers that hold the same share one diff.

use std::sync::Arc;

use super::{Patch, Screen, diff};

/// A screen, and the patches to it that have been asked for.
#[derive(Debug)]
pub struct Patches {
    screen: Arc<Screen>,
    by_base: Vec<(Option<Arc<Screen>>, Patch)>,
}

impl From<Arc<Screen>> for Patches {
    fn from(screen: Arc<Screen>) -> Self {
        Self { screen, by_base: Vec::new() }
    }
}

impl Patches {
    /// The screen that they lead to.
    pub fn screen(&self) -> &Arc<Screen> {
        &self.screen
    }

    /// How many diffs have been computed.
    pub fn computed(&self) -> usize {
        self.by_base.len()
    }

    pub(super) fn patch_from(&mut self, base: Option<&Arc<Screen>>) -> &Patch {
        let is_same = |known: &Option<Arc<Screen>>| known.as_ref().map(Arc::as_ptr) == base.map(Arc::as_ptr);
        let index = self.by_base.iter().position(|(known, _)| is_same(known)).unwrap_or_else(|| {
            self.by_base.push((base.cloned(), diff(base.map(Arc::as_ref), &self.screen)));
            self.by_base.len() - 1
        });
        &self.by_base[index].1
    }
}
