//! `check.html`, which draws the roots and the way that the change takes through them.

use std::io::{self, Write};

use serde_json::json;

use super::stored::Checked;
use crate::report::html;

const SCRIPT: &str = concat!(
    include_str!("../../report/html/dom.js"),
    include_str!("../../report/html/graph.js"),
    include_str!("page.js")
);
const MAIN: &str = "<main id=\"check\"></main>\n";

pub fn write_page(checked: &Checked, out: &mut dyn Write) -> io::Result<()> {
    let lines = Vec::from_iter(checked.roots.iter().map(|root| root.line()));
    let data = json!({ "headline": checked.headline(), "footing": checked.footing(), "roots": checked.roots, "lines": lines });
    html::page(out, "tfprobe check", MAIN, SCRIPT, |out| html::data(out, "checked", &data))
}
