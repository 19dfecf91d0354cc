//! Tries each place that something can be fetched from, in turn.

use std::fmt::Display;

use crate::error::{Error, ErrorKind, Result};

pub(super) type InstallSource<'a, T> = (&'a str, &'a dyn Fn() -> Result<T>);

/// Returns what the first origin that works gives. When all fail, the error says why each did.
pub(super) fn first_of<T>(wanted: impl Display, origins: &[InstallSource<T>]) -> Result<T> {
    let mut message = format!("{wanted} is not installed, and it could not be fetched");
    for (name, fetch) in origins {
        let _span = tracing::info_span!("install", %wanted, from = name).entered();
        tracing::info!("fetching");
        match fetch() {
            Err(error) if error.kind != ErrorKind::Interrupted => {
                message += &format!("\n  {name}: {}", error.to_string().replace('\n', "\n    "));
            }
            ended => return ended,
        }
    }
    Err(Error::new(message))
}
