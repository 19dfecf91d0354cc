//! What `check --markdown` prints: one comment for a pull request.

use tfprobe_system::progress::plural;

use super::stored::{Checked, RootReport, RootVerdict};
use crate::report::markup::{COMMENT_BYTES, escape, fenced, fitting, header, row};

/// By this line the Action finds its own comment again.
const MARKER: &str = "<!-- tfprobe check -->";
/// Room for what frames one root's details.
const FRAME_BYTES: usize = 170;
/// Less than this would show too little of a root's details to be of use.
const LEAST_DETAILS: usize = 1_200;
/// The room that each row of the table has at least, beside the root's name.
const LEAST_SUMMARY: usize = 40;

fn cut(text: &str, room: usize) -> String {
    let kept = (0..=room.min(text.len()))
        .rev()
        .filter(|end| text.is_char_boundary(*end))
        .find(|end| escape(&text[..*end]).len() <= room);
    match kept.unwrap_or(0) {
        end if end == text.len() => escape(text),
        end => escape(&text[..end]) + "…",
    }
}

fn table(checked: &Checked, room: usize) -> String {
    let names: usize = checked
        .roots
        .iter()
        .map(|root| escape(&root.name).len() + root.verdict.label().len() + 20)
        .sum();
    let share = (room.saturating_sub(names) / checked.roots.len()).clamp(LEAST_SUMMARY, 600);
    let line = |root: &RootReport| {
        let verdict = if root.verdict == RootVerdict::Safe {
            root.verdict.label().to_owned()
        } else {
            format!("**{}**", root.verdict.label())
        };
        row([verdict, escape(&root.name), cut(&root.line(), share)])
    };
    let (rows, left_out) = fitting(checked.roots.iter().map(line), room);
    let more = if left_out > 0 {
        format!("and {}.\n\n", plural(left_out, "more root"))
    } else {
        String::new()
    };
    format!("{}{rows}\n{more}", header(["Verdict", "Root", "Finding"]))
}

fn folded(root: &RootReport, room: usize) -> String {
    let name = root.name.replace('&', "&amp;").replace('<', "&lt;").replace(['\n', '\r'], " ");
    let (mut text, left_out) = fitting(
        root.details.lines().map(|line| format!("{line}\n")),
        room.saturating_sub(FRAME_BYTES + name.len()),
    );
    if left_out > 0 {
        text += "(cut to fit a comment; check.html has it all)";
    }
    // As code, so that a forge does not take `@name` in it for a mention.
    format!(
        "<details><summary>{}: <code>{name}</code></summary>\n\n{}\n</details>\n\n",
        root.verdict.label(),
        fenced(text.trim_end())
    )
}

/// Every root gets its line before any gets its details, and the worst get those first.
pub fn check_markdown(checked: &Checked) -> String {
    let (footing, _) = fitting(
        checked.footing().iter().map(|line| format!("{}  \n", escape(line))),
        COMMENT_BYTES / 20,
    );
    let mut out = format!("{MARKER}\n### tfprobe: {}\n\n", checked.headline());
    let allowances = checked
        .roots
        .iter()
        .flat_map(|root| root.new_allowances.iter().map(move |entry| (root, entry)));
    let allowances = allowances.map(|(root, entry)| {
        format!(
            "> **This change itself allows {} to be lost in {}.**\n\n",
            escape(entry),
            escape(&root.name)
        )
    });
    out += &fitting(allowances, COMMENT_BYTES / 20).0;
    if !checked.roots.is_empty() {
        out += &table(checked, COMMENT_BYTES * 3 / 4);
    }
    let detailed = Vec::from_iter(checked.roots.iter().filter(|root| !root.details.is_empty()));
    for (position, root) in detailed.iter().enumerate() {
        let room = COMMENT_BYTES.saturating_sub(out.len() + footing.len());
        if room < LEAST_DETAILS {
            out += &format!(
                "check.html has the details of {}.\n\n",
                plural(detailed.len() - position, "more root")
            );
            break;
        }
        let as_bad =
            detailed[position..].iter().filter(|other| other.verdict == root.verdict).count();
        out += &folded(root, (room / as_bad).max(LEAST_DETAILS));
    }
    out + &footing
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_of_200_roots_has_its_line_in_one_comment() {
        let root = |number: usize| {
            json!({
                "path": "p", "name": format!("environments/production/eu_west_1/service_{number}"), "verdict": "not-safe",
                "summary": "ä_*|".repeat(400), "destroys": [], "may_destroy": [], "changed_outputs": [], "edits": [],
                "reads": {}, "new_allowances": ["a.b"], "findings": [], "details": "</details> ``` a line\n".repeat(500),
            })
        };
        let checked = json!({
            "format": 1, "tfprobe": "", "target": "main", "base": "0123456789", "change": "", "total": 200, "unreached": 0,
            "unmatched_readers": [], "roots": Vec::from_iter((0..200).map(root)),
        });
        let comment = check_markdown(&serde_json::from_value(checked).unwrap());
        assert!(comment.len() < 65_536, "{}", comment.len());
        assert_eq!(comment.lines().filter(|line| line.starts_with("| **NOT SAFE**")).count(), 200);
        assert!(comment.contains(
            "<details><summary>NOT SAFE: <code>environments/production/eu_west_1/service_0<"
        ));
    }
}
