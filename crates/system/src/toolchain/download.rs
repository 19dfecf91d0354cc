//! HTTP downloads that neither hang nor grow without limit.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar};
use ureq::Proxy;
use ureq::tls::{RootCerts, TlsConfig};

use crate::error::{Context, Result};
use crate::process::Deadline;
use crate::progress;

/// The most that a download, or what it expands to, may hold.
pub(super) const MAX_BYTES: u64 = 2 << 30;
const MAX_TEXT_BYTES: u64 = 64 << 20;
const STALL: Duration = Duration::from_secs(30);

/// A `location` is a URL without its `https://`.
pub(super) fn text(location: &str, deadline: &Deadline) -> Result<String> {
    let bytes = fetch(location, Vec::new(), MAX_TEXT_BYTES, ProgressBar::hidden(), deadline)?;
    String::from_utf8(bytes).context(format_args!("cannot read {location}"))
}

pub(super) fn file(location: &str, path: &Path, deadline: &Deadline) -> Result<()> {
    let name = location.rsplit('/').next().unwrap_or(location);
    let file = File::create(path).cannot("create", path)?;
    let bar = progress::bytes(&format!("downloading {name}"), None);
    let fetched = fetch(location, file, MAX_BYTES, bar.clone(), deadline);
    bar.finish_and_clear();
    fetched.map(drop)
}

fn fetch<W: Write + Send + 'static>(
    location: &str,
    mut out: W,
    limit: u64,
    bar: ProgressBar,
    deadline: &Deadline,
) -> Result<W> {
    let url = match std::env::var("TFPROBE_MIRROR").ok().filter(|mirror| !mirror.is_empty()) {
        Some(mirror) => format!("{}/{location}", mirror.trim_end_matches('/')),
        None => format!("https://{location}"),
    };
    // The URL is not logged, because that of a mirror may hold a password.
    tracing::debug!("downloading {location}");
    // A blocked read cannot be interrupted, so it gets a thread that a signal can leave behind.
    let worker =
        std::thread::spawn(move || transfer(&url, &mut out, limit, STALL, &bar).map(|()| out));
    deadline
        .poll(|| Ok(worker.is_finished().then_some(())))
        .map_err(|error| error.context(format_args!("cannot download {location}")))?;
    let transferred = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    transferred.context(format_args!("cannot download {location}"))
}

fn transfer(
    url: &str,
    out: &mut impl Write,
    limit: u64,
    stall: Duration,
    bar: &ProgressBar,
) -> Result<(), String> {
    let explain = |error| match error {
        ureq::Error::Timeout(_) => format!("it stalled for {}", humantime::format_duration(stall)),
        ureq::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            format!("it broke off after {}", HumanBytes(bar.position()))
        }
        other => other.to_string(),
    };
    let within_limit = |size| match size <= limit {
        true => Ok(()),
        false => Err(format!("it is larger than the limit of {}", HumanBytes(limit))),
    };
    let body = agent(proxy_for(url), stall).get(url).call().map_err(explain)?.into_body();
    if let Some(length) = body.content_length() {
        within_limit(length)?;
        bar.set_length(length);
    }
    let copied = io::copy(&mut bar.wrap_read(body.into_reader()).take(limit + 1), out);
    within_limit(copied.map_err(|error| explain(error.into()))?)
}

/// The proxy for the URL's own scheme comes first, as it does for curl and the engines.
fn proxy_for(url: &str) -> Option<Proxy> {
    let is_exempt = Proxy::try_from_env()?.is_no_proxy(&url.parse().ok()?);
    let own = if url.starts_with("https:") { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let names = [own, "ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY"];
    let names = names.into_iter().flat_map(|name| [name.to_owned(), name.to_lowercase()]);
    names.filter(|_| !is_exempt).find_map(|name| Proxy::new(&std::env::var(name).ok()?).ok())
}

fn agent(proxy: Option<Proxy>, stall: Duration) -> ureq::Agent {
    #[allow(
        deprecated,
        reason = "the cluster clients use ring; a second library would double the C to build"
    )]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(crypto);
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .timeout_resolve(Some(stall))
        .timeout_connect(Some(stall))
        .timeout_per_read(Some(stall))
        .build()
        .new_agent()
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    /// The error from a server that sends `answer` and then nothing more.
    fn failure(answer: &'static str, stall: Duration) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut socket, _) = listener.accept().unwrap();
            socket.read_exact(&mut [0]).unwrap();
            socket.write_all(answer.as_bytes()).unwrap();
            let _ = io::copy(&mut socket, &mut io::sink());
        });
        transfer(&url, &mut io::sink(), 8, stall, &ProgressBar::hidden()).unwrap_err()
    }

    #[test]
    fn a_stall_before_or_in_the_body_is_named() {
        for answer in ["", "HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\nhalf"] {
            assert_eq!(failure(answer, Duration::from_millis(300)), "it stalled for 300ms");
        }
    }

    #[test]
    fn a_body_past_the_limit_is_refused_whether_or_not_it_says_so() {
        for answer in [
            "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n",
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n123456789\r\n",
        ] {
            assert_eq!(failure(answer, STALL), "it is larger than the limit of 8 B");
        }
    }
}
