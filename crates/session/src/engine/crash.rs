//! A provider that died. Engines have no other sign of it than the words that are looked for here.

use tfprobe_results::Diagnostic;

/// The trace that the engine printed. OpenTofu 1.11 prints none.
pub(super) fn printed_trace(stderr: &str) -> Option<&str> {
    let (before, _) = stderr.split_once(" plugin crashed!")?;
    let trace = &before[before.find("Stack trace from the ")?..];
    Some(trace.rsplit_once('\n').map_or(trace, |(lines, _)| lines).trim())
}

/// The last trace in a log of providers' errors, without the head of each line.
pub(super) fn logged_trace(log: &str) -> Option<String> {
    let from_providers = log.lines().filter_map(|line| line.split_once("] provider."));
    let lines: Vec<_> =
        from_providers.map(|(_, rest)| rest.split_once(": ").map_or("", |it| it.1)).collect();
    let starts_one = |line: &&str| line.starts_with("panic: ") || line.starts_with("fatal error: ");
    Some(lines[lines.iter().rposition(starts_one)?..].join("\n"))
}

/// The provider's trace, or else what the engine said of its death.
pub(super) fn provider_crash(diagnostics: &[Diagnostic], stderr: &str) -> Option<String> {
    let tells_of_it = |it: &&Diagnostic| {
        matches!(it.summary.as_str(), "Plugin did not respond" | "Request cancelled")
            || it.says("Unrecognized remote plugin message")
            || it.says("failed to retrieve schema") && it.says("Plugin did not respond")
    };
    let told =
        || diagnostics.iter().find(tells_of_it).map(|it| format!("{}: {}", it.summary, it.detail));
    printed_trace(stderr).map(str::to_owned).or_else(told)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_trace_is_kept_without_the_advice_after_it() {
        let trace = "Stack trace from the p plugin:\n\npanic: boom\n\ngoroutine 7";
        let stderr = format!("\n{trace}\n\nError: The p plugin crashed!\n\nPlease report it.");
        assert_eq!(provider_crash(&[], &stderr).as_deref(), Some(trace));
        assert_eq!(provider_crash(&[], "Error: the pod crashed!"), None);
    }
}
