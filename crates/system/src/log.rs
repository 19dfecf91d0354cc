//! The log on standard error that `TFPROBE_LOG` turns on.
//!
//! No event may hold a secret. So none holds a program's output or environment, an error's text, or
//! a value from a plan, and the logs of libraries stay off.

use std::io::{self, Write};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::error::{Error, Result};
use crate::progress;

const VARIABLE: &str = "TFPROBE_LOG";

pub fn start() -> Result<()> {
    let Some(given) = std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(());
    };
    let level: LevelFilter = given.to_string_lossy().parse().map_err(|_| {
        Error::new(format!("{VARIABLE} is {given:?}, which is not a log level"))
            .help("set it to `info`, or to `debug` to see every program that is launched too")
    })?;
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| AboveBars);
    // A target is a prefix, so this one covers all of our crates.
    let ours = Targets::new().with_target("tfprobe", level);
    // A program that calls `test_main` may have a subscriber already, which then gets the events.
    let _ = tracing_subscriber::registry().with(lines).with(ours).try_init();
    Ok(())
}

/// Each write is one whole event.
struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        progress::note(String::from_utf8_lossy(bytes).trim_end());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
