//! Keeps the parser and the evaluator from taking the process down.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use hcl::Value;
use hcl_edit::Span;
use hcl_edit::expr::{Traversal, TraversalOperator};
use hcl_edit::visit::{Visit, visit_traversal};

/// The same as the parser's own limit on nesting.
pub(super) const MAX_DEPTH: usize = 64;
/// Several times what the deepest input that is accepted needs in a debug build.
const STACK_BYTES: usize = 8 << 20;

/// Runs `work` on a new stack, unless this thread's own has room enough.
pub(super) fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

/// Finds a run of `[*]` that is too long: the parser reads it in a loop, but the evaluator recurses.
#[derive(Default)]
pub(super) struct Splats {
    depth: usize,
    pub too_deep_at: Option<usize>,
}

impl Visit for Splats {
    fn visit_traversal(&mut self, node: &Traversal) {
        let operators = node.operators.iter().map(|operator| operator.value());
        let here = operators.filter(|it| matches!(it, TraversalOperator::FullSplat(_))).count();
        self.depth += here;
        if self.depth > MAX_DEPTH {
            self.too_deep_at.get_or_insert(node.span().map_or(0, |span| span.start));
        }
        visit_traversal(self, node);
        self.depth -= here;
    }
}

pub(super) fn is_deeper_than(levels: usize, value: &Value) -> bool {
    let overflows = |inner| levels == 0 || is_deeper_than(levels - 1, inner);
    match value {
        Value::Array(items) => items.iter().any(overflows),
        Value::Object(entries) => entries.values().any(overflows),
        _ => false,
    }
}

/// The evaluator panics on arithmetic that it cannot do. That is the user's mistake and not a crash,
/// so nothing is printed.
pub(super) fn without_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_QUIET.get() {
                usual(info)
            }
        }));
    });
    IS_QUIET.set(true);
    let done = panic::catch_unwind(AssertUnwindSafe(work));
    IS_QUIET.set(false);
    done.ok()
}

#[cfg(test)]
mod tests {
    use crate::error::Result;
    use crate::hcl::{Names, Source};
    use crate::results::Combination;

    /// What goes before a value, the value, and what goes after it, to nest it once.
    const SHAPES: [(&str, &str, &str); 14] = [
        ("[", "1", "]"),
        ("(", "1", ")"),
        ("{ a = ", "1", " }"),
        ("concat(", "[]", ")"),
        ("[0][", "0", "]"),
        ("[for a in ", "[1]", " : a]"),
        ("\"${", "1", "}\""),
        ("<<E\n${", "1", "}\nE\n"),
        ("!", "true", ""),
        ("- ", "1", ""),
        ("", "1", " + 1"),
        ("", "true", " && true"),
        ("false ? 0 : ", "1", ""),
        ("", "1", "[*]"),
    ];

    fn nest((before, value, after): (&str, &str, &str), depth: usize) -> String {
        format!("{}{value}{}", before.repeat(depth), after.repeat(depth))
    }

    /// On a stack a quarter the size of a thread's usual one.
    fn on_small_stack(work: impl FnOnce(&Names) + Send + 'static) {
        let thread = std::thread::Builder::new().stack_size(512 << 10);
        thread.spawn(|| work(&Names::new(&Combination::new(), "n"))).unwrap().join().unwrap();
    }

    fn source(text: String) -> Source {
        Source { name: "file".to_owned(), text }
    }

    fn evaluate(names: &Names, expression: &str) -> Result<()> {
        let source = source(format!("a = {expression}\n"));
        names.evaluate(&source, &source.parse()?.get_attribute("a").unwrap().value).map(drop)
    }

    #[track_caller]
    fn assert_too_deep<T>(outcome: Result<T>, what: &str) {
        let message = outcome.err().unwrap_or_else(|| panic!("{what} is accepted")).to_string();
        let limits = ["64 nested levels", "128 chained", "limit of 64"];
        assert!(limits.iter().any(|limit| message.contains(limit)), "{what}: {message}");
    }

    #[test]
    fn nesting_of_every_kind_works_up_to_the_limit_and_is_refused_beyond() {
        on_small_stack(|names| {
            for shape in SHAPES {
                let (deep, too_deep) = (nest(shape, 60), nest(shape, 20_000));
                evaluate(names, &deep).unwrap_or_else(|error| panic!("{shape:?}: {error}"));
                names.render(&source(format!("${{jsonencode({deep})}}"))).unwrap();
                assert_too_deep(evaluate(names, &too_deep), &nest(shape, 1));
                assert_too_deep(names.render(&source(format!("${{{too_deep}}}"))), &nest(shape, 1));
                // Left open, which a parser that backtracks can take exponential time over.
                assert!(evaluate(names, &format!("{}?", shape.0.repeat(60))).is_err());
            }
            for shape in [("%{if true}", "x", "%{endif}"), ("%{for a in [1]}", "x", "%{endfor}")] {
                assert_eq!(names.render(&source(nest(shape, 60))).unwrap(), "x");
                assert_too_deep(names.render(&source(nest(shape, 20_000))), shape.0);
            }
            source(nest(("a {\n", "", "}\n"), 60)).parse().unwrap();
            assert_too_deep(source(nest(("a {\n", "", "}\n"), 20_000)).parse(), "blocks");
        });
    }

    #[test]
    fn kinds_of_nesting_are_limited_together() {
        on_small_stack(|names| {
            let at_both_limits = nest(("(", &nest(("", "1", " + 1"), 128), ")"), 63);
            evaluate(names, &at_both_limits).unwrap();
            let list = nest(("[", "a", "]"), 40);
            let built = format!("[for a in {} : {list}]", list.replace('a', "1"));
            assert_too_deep(evaluate(names, &built), "a built value");
        });
    }
}
