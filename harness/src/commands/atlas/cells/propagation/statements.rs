//! What the cells of propagation come to, in a few sentences.

use crate::commands::atlas::cells::Cell;
use crate::commands::atlas::cells::observed::CellOutcome::{self, Error, NoOp, Replace, Update};
use crate::commands::atlas::cells::statements::{Expectation, Statement};

/// The outcome of a replacement, which `prevent_destroy` turns into a failed plan.
fn replaced(cell: Cell) -> CellOutcome {
    match cell {
        Cell::Propagation(it) if it.dependent.guard().name == "prevent-destroy" => Error,
        _ => Replace,
    }
}

/// The outcome when the downstream argument counts as changed.
fn changed(cell: Cell) -> CellOutcome {
    match cell {
        Cell::Propagation(it) if it.dependent.forces_replacement() => replaced(cell),
        _ => Update,
    }
}

const FAILS_ON_NULL: Expectation = Expectation {
    words: "A template or `lookup` fails on a value that is planned as null.",
    cells: "link=template,lookup plan=null",
    outcome: |_| Error,
};

const FAILS_ON_DRIFT_TO_NULL: Expectation = Expectation {
    words: "A template or `lookup` fails on a value that has drifted to null.",
    cells: "link=template,lookup event=drift-to-null",
    outcome: |_| Error,
};

pub const STATEMENTS: &[Statement] = &[
    Statement {
        rule: Expectation {
            words: "`depends_on` between two resources only orders them, and an attribute that you configured stays known. Neither passes anything on.",
            cells: "link=depends-on,configured",
            outcome: |_| NoOp,
        },
        exceptions: &[],
    },
    Statement {
        rule: Expectation {
            words: "A value that the provider keeps in its plan changes nothing downstream, even while its resource is updated.",
            cells: "event=none,update plan=kept link!=depends-on,configured,data-source,module-data-source,trigger-resource,trigger-attribute",
            outcome: |_| NoOp,
        },
        exceptions: &[],
    },
    Statement {
        rule: Expectation {
            words: "A value that is planned as unknown or null counts as changed, whatever expression it passes through. An argument that forces replacement then replaces its resource, with `create_before_destroy` too, and `prevent_destroy` fails the plan.",
            cells: "plan=unknown,null guard=none,create-before-destroy,prevent-destroy \
                    link!=depends-on,configured,data-source,module-data-source,count,for-each,trigger-resource,trigger-attribute",
            outcome: changed,
        },
        exceptions: &[FAILS_ON_NULL],
    },
    Statement {
        rule: Expectation {
            words: "A value that drifts is passed on in the same way, although its own resource has nothing to do.",
            cells: "event=drift,drift-to-null guard=none,create-before-destroy,prevent-destroy \
                    link!=depends-on,configured,data-source,module-data-source,count,for-each,trigger-resource,trigger-attribute",
            outcome: changed,
        },
        exceptions: &[
            FAILS_ON_DRIFT_TO_NULL,
            Expectation {
                words: "A conditional that comes to the same result changes nothing.",
                cells: "link=conditional event=drift",
                outcome: |_| NoOp,
            },
        ],
    },
    Statement {
        rule: Expectation {
            words: "`depends_on` on a data source, or on the module around it, puts off its read whenever the upstream has any change planned. All that it returns is then unknown, and counts as changed.",
            cells: "link=data-source,module-data-source guard=none,create-before-destroy,prevent-destroy",
            outcome: changed,
        },
        exceptions: &[Expectation {
            words: "Drift is no planned change, so the read is not put off.",
            cells: "event=none,drift,drift-to-null",
            outcome: |_| NoOp,
        }],
    },
    Statement {
        rule: Expectation {
            words: "`ignore_changes` on the argument stops all of that.",
            cells: "guard=ignore-argument link!=count,for-each,trigger-resource,trigger-attribute",
            outcome: |_| NoOp,
        },
        exceptions: &[
            Expectation {
                words: "A map that is unknown as a whole is not ignored.",
                cells: "sink=whole-map",
                outcome: changed,
            },
            FAILS_ON_NULL,
            FAILS_ON_DRIFT_TO_NULL,
        ],
    },
    Statement {
        rule: Expectation {
            words: "`ignore_changes` on one key works where the map, list or block is written out around that key.",
            cells: "guard=ignore-key link!=count,for-each,trigger-resource,trigger-attribute",
            outcome: |_| NoOp,
        },
        exceptions: &[
            Expectation {
                words: "It does not work on a map that is unknown as a whole, or on a list that is unknown, null or empty.",
                cells: "sink=whole-map,whole-list",
                outcome: changed,
            },
            FAILS_ON_NULL,
            FAILS_ON_DRIFT_TO_NULL,
        ],
    },
    Statement {
        rule: Expectation {
            words: "`ignore_changes = all` stops every change of a value, an unknown map included.",
            cells: "guard=ignore-all link!=count,for-each,trigger-resource,trigger-attribute",
            outcome: |_| NoOp,
        },
        exceptions: &[FAILS_ON_NULL, FAILS_ON_DRIFT_TO_NULL],
    },
    Statement {
        rule: Expectation {
            words: "`count` and `for_each` fail the plan if their value is unknown or null, whatever the guard.",
            cells: "link=count,for-each event!=none",
            outcome: |_| Error,
        },
        exceptions: &[
            Expectation {
                words: "A value that is kept, or drifts and keeps its length, leaves the instances alone.",
                cells: "event=update,drift plan=kept",
                outcome: |_| NoOp,
            },
            Expectation {
                words: "A key that drifts deletes one instance and creates another.",
                cells: "link=for-each event=drift",
                outcome: replaced,
            },
        ],
    },
    Statement {
        rule: Expectation {
            words: "`replace_triggered_by` replaces its resource when the upstream is replaced or merely updated, and no `ignore_changes` stops it.",
            cells: "link=trigger-resource,trigger-attribute",
            outcome: replaced,
        },
        exceptions: &[
            Expectation {
                words: "It does not fire for an upstream that was deleted outside and is created again.",
                cells: "event=deleted",
                outcome: |_| NoOp,
            },
            Expectation {
                words: "Drift is no planned change, so it does not fire.",
                cells: "event=none,drift,drift-to-null",
                outcome: |_| NoOp,
            },
            Expectation {
                words: "On an attribute, it does not fire while that keeps its value.",
                cells: "link=trigger-attribute plan=kept",
                outcome: |_| NoOp,
            },
        ],
    },
];
