//! What the cells of refactoring come to, in a few sentences.

use crate::commands::atlas::cells::Cell;
use crate::commands::atlas::cells::observed::CellOutcome::{
    self, Delete, Duplicated, Error, Forgotten, ImportedAndDeleted, Moved, NoOp, Reimported,
    Replace,
};
use crate::commands::atlas::cells::statements::{Expectation, Statement};

/// Whether the new configuration still asks for an object.
fn is_still_wanted(cell: Cell) -> bool {
    matches!(cell, Cell::Refactoring(it) if it.edit.change().destination().is_some())
}

fn destroyed(cell: Cell) -> CellOutcome {
    match cell {
        Cell::Refactoring(it) if it.block().name.contains("import") => ImportedAndDeleted,
        _ if is_still_wanted(cell) => Replace,
        _ => Delete,
    }
}

fn forgotten(cell: Cell) -> CellOutcome {
    match cell {
        Cell::Refactoring(it) if it.block().name.contains("import") => Reimported,
        _ if is_still_wanted(cell) => Duplicated,
        _ => Forgotten,
    }
}

/// Selects the changes after which the old resource block is gone, or with `!=` those after which it is not.
macro_rules! block_gone {
    ($operator:literal, $rest:literal) => {
        concat!(
            "change", $operator,
            "rename,into-module,out-of-module,rename-module,change-type,change-type-no-mover,delete,delete-module ",
            $rest
        )
    };
}

/// Selects the changes that some engine follows with no block, or with `!=` the others.
macro_rules! followed {
    ($operator:literal, $rest:literal) => {
        concat!(
            "change", $operator,
            "none,add-count,drop-count,count-to-enabled,module-add-count,module-drop-count,module-count-to-enabled ",
            $rest
        )
    };
}

pub const STATEMENTS: &[Statement] = &[
    Statement {
        rule: Expectation {
            words: "An object belongs to its address. If the name, key, module or type changes and no block says so, the object is destroyed, and `create_before_destroy` makes no difference.",
            cells: followed!("!=", "block=none guard=none,create-before-destroy"),
            outcome: destroyed,
        },
        exceptions: &[],
    },
    Statement {
        rule: Expectation {
            words: "A resource that gains or loses `count`, or swaps it for `enabled`, is moved with no block. `for_each` never is.",
            cells: "change=add-count,drop-count,count-to-enabled block=none,import,import-expression,import-for-each",
            outcome: |_| Moved,
        },
        exceptions: &[],
    },
    Statement {
        rule: Expectation {
            words: "A module that gains or loses `count` is not: all that is in it is destroyed.",
            cells: "change=module-add-count,module-drop-count,module-count-to-enabled guard=none,create-before-destroy \
                    block=none,import,import-expression,import-for-each",
            outcome: destroyed,
        },
        exceptions: &[Expectation {
            words: "Newer versions of OpenTofu move it.",
            cells: "",
            outcome: |_| Moved,
        }],
    },
    Statement {
        rule: Expectation {
            words: "`moved` keeps the object through any change of address, whatever the guard, and an `import` beside it does no harm.",
            cells: "block=moved,moved-module,moved-chain,moved-import",
            outcome: |_| Moved,
        },
        exceptions: &[
            Expectation {
                words: "A change of type needs the provider's support.",
                cells: "change=change-type-no-mover",
                outcome: |_| Error,
            },
            Expectation {
                words: "A chain cannot lead from a resource to one of its own instances, or back.",
                cells: "block=moved-chain change=add-count,drop-count,add-for-each,drop-for-each,count-to-enabled",
                outcome: |_| Error,
            },
        ],
    },
    Statement {
        rule: Expectation {
            words: "A `moved` block that is written backwards fails the plan.",
            cells: "block=moved-backwards",
            outcome: |_| Error,
        },
        exceptions: &[],
    },
    Statement {
        rule: Expectation {
            words: "`prevent_destroy` fails the plan as long as its resource block is there.",
            cells: "guard=prevent-destroy block=none,import change!=none,add-count,drop-count,count-to-enabled",
            outcome: |_| Error,
        },
        exceptions: &[
            Expectation {
                words: "It does not guard an object whose block or module is renamed, moved or deleted, even if the new block has it too.",
                cells: block_gone!("=", ""),
                outcome: destroyed,
            },
            Expectation {
                words: "A module that the engine moves by itself has nothing to destroy.",
                cells: followed!("=", ""),
                outcome: |_| Moved,
            },
        ],
    },
    Statement {
        rule: Expectation {
            words: "`import` is no way to rename. The plan imports the object at its new address, and deletes the same object at the old one.",
            cells: followed!("!=", "block=import,import-expression,import-for-each guard=none"),
            outcome: |_| ImportedAndDeleted,
        },
        exceptions: &[],
    },
    Statement {
        rule: Expectation {
            words: "`removed` with `destroy = false` forgets the object. If a new block takes its place, add an `import`, or a second object is created.",
            cells: block_gone!("=", "block=removed-forget,removed-module,removed-import"),
            outcome: forgotten,
        },
        exceptions: &[],
    },
    Statement {
        rule: Expectation {
            words: "`removed` destroys the object unless it says `destroy = false`.",
            cells: block_gone!("=", "block=removed-destroy,removed-bare,removed-bare-import"),
            outcome: destroyed,
        },
        exceptions: &[Expectation {
            words: "With no `lifecycle` block, OpenTofu forgets it.",
            cells: "block=removed-bare,removed-bare-import",
            outcome: forgotten,
        }],
    },
    Statement {
        rule: Expectation {
            words: "`removed` fails the plan while its block is still there, and cannot name one instance. So it is no help between `count` and `for_each`.",
            cells: block_gone!(
                "!=",
                "block=removed-forget,removed-destroy,removed-bare,removed-module,removed-instance,removed-import,removed-bare-import"
            ),
            outcome: |_| Error,
        },
        exceptions: &[],
    },
    Statement {
        rule: Expectation {
            words: "An `import` of an object that is in the state at that address does nothing, so it can stay.",
            cells: "change=none block=none,import,import-expression,import-for-each",
            outcome: |_| NoOp,
        },
        exceptions: &[],
    },
];
