//! The scenario suites that are built into tfprobe. This Rust interface serves the `tfprobe` crate alone.

use include_dir::{Dir, include_dir};

/// Each suite's name and files.
pub static SUITES: &[(&str, Dir)] = &[
    ("adr-016", include_dir!("$CARGO_MANIFEST_DIR/adr-016")),
    ("cloud-traps", include_dir!("$CARGO_MANIFEST_DIR/cloud-traps")),
    ("composition-readiness", include_dir!("$CARGO_MANIFEST_DIR/composition-readiness")),
    ("failed-applies", include_dir!("$CARGO_MANIFEST_DIR/failed-applies")),
    ("kubernetes-provider", include_dir!("$CARGO_MANIFEST_DIR/kubernetes-provider")),
    ("metallb-refactor", include_dir!("$CARGO_MANIFEST_DIR/metallb-refactor")),
    ("multi-network-upgrade", include_dir!("$CARGO_MANIFEST_DIR/multi-network-upgrade")),
    ("provider-design", include_dir!("$CARGO_MANIFEST_DIR/provider-design")),
    ("reported", include_dir!("$CARGO_MANIFEST_DIR/reported")),
    ("workload-migration", include_dir!("$CARGO_MANIFEST_DIR/workload-migration")),
];
