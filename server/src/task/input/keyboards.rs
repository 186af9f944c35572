//! The terminals that have a task's keyboard. Of several, the one that typed last sets the size.

use std::collections::HashMap;

use medulla_model::screen::Size;

/// Tells one attached terminal from another.
pub type KeyboardId = u64;

/// Each change gives the size that the task is to take, if it is to take one.
#[derive(Default)]
pub struct Keyboards {
    sizes: HashMap<KeyboardId, Size>,
    leader: Option<KeyboardId>,
}

impl Keyboards {
    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    /// The size that the task has from one of them.
    pub fn size(&self) -> Option<Size> {
        self.sizes.get(&self.leader?).copied()
    }

    /// A terminal has come, or has a new size.
    pub fn attach(&mut self, keyboard: KeyboardId, size: Size) -> Option<Size> {
        self.sizes.insert(keyboard, size);
        (*self.leader.get_or_insert(keyboard) == keyboard).then_some(size)
    }

    pub fn typed(&mut self, keyboard: KeyboardId) -> Option<Size> {
        let before = self.leader.replace(keyboard);
        self.size().filter(|_| before != self.leader)
    }

    pub fn detach(&mut self, keyboard: KeyboardId) {
        self.sizes.remove(&keyboard);
        self.leader.take_if(|leader| *leader == keyboard);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_to_come_and_then_the_last_to_type_sets_the_size() {
        let [small, large, huge] = [10, 20, 30].map(|rows| Size::new(80, rows).unwrap());
        let mut keyboards = Keyboards::default();
        assert_eq!([keyboards.attach(1, small), keyboards.attach(2, large)], [Some(small), None]);
        assert_eq!([keyboards.typed(1), keyboards.typed(2), keyboards.typed(2)], [None, Some(large), None]);
        assert_eq!([keyboards.attach(1, huge), keyboards.attach(2, small)], [None, Some(small)]);
        keyboards.detach(2);
        assert_eq!((keyboards.size(), keyboards.typed(1)), (None, Some(huge)));
    }
}
