//! Recursion as deep as the user's chain of references, on a stack that grows only when it must.

use std::rc::Rc;

/// This much stack is enough for a walk over the deepest value or expression that the limits allow.
const MARGIN_BYTES: usize = 2 << 20;
const GROWTH_BYTES: usize = 16 << 20;

/// Runs one level of a recursion, on a further piece of stack if this one is nearly full.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(MARGIN_BYTES, GROWTH_BYTES, work)
}

/// Frees a link of a long chain from its owner's `Drop`, with enough stack for the links that
/// follow.
pub fn release<T: ?Sized>(link: &mut Option<Rc<T>>) {
    if let Some(last) = link.take().filter(|strong| Rc::strong_count(strong) == 1) {
        with_stack(|| drop(last));
    }
}
