//! What `why --moved` prints: text for a `.tf` file, in which all but the sure blocks is comment.

use std::collections::BTreeSet;

use tfprobe_analysis::{Doubt, Renames};
use tfprobe_model::{Address, EngineName};
use tfprobe_results::Redactor;
use tfprobe_system::files::shell_words;

use super::terminal::plain;

const SECRET_KEY: &str = "A key here is a secret, which has to be filled in.";

fn commented(text: &str) -> String {
    plain(text).lines().map(|line| format!("# {line}\n")).collect()
}

fn reason(doubt: &Doubt) -> String {
    let list = |names: &BTreeSet<String>| Vec::from_iter(names.iter().cloned()).join(", ");
    match doubt {
        Doubt::Differs(names) => {
            format!("These may be two objects: they differ in {}.", list(names))
        }
        Doubt::LooksAlike => "Others look just like this one: check which is which.".to_owned(),
        Doubt::Unknown(names) => {
            format!("These may be two objects: not known until apply: {}.", list(names))
        }
        Doubt::NoValues => "These may be two objects: they have no value to compare.".to_owned(),
    }
}

/// Returns whether the address held a secret.
fn hide(redactor: &Redactor, address: &mut Address) -> bool {
    let before = address.clone();
    redactor.address(address);
    *address != before
}

pub fn moved_text(renames: Renames, engine: EngineName, redactor: &Redactor) -> String {
    let mut paragraphs = Vec::new();
    for (mut moves, doubt) in renames.blocks {
        let ends = moves.iter_mut().flat_map(|it| [&mut it.from, &mut it.to]);
        let secrets =
            ends.map(|address| hide(redactor, address)).filter(|is_secret| *is_secret).count();
        let blocks = String::from_iter(moves.iter().map(ToString::to_string));
        paragraphs.push(
            match doubt.as_ref().map(reason).or((secrets > 0).then(|| SECRET_KEY.into())) {
                Some(reason) => commented(&format!("{reason}\n{blocks}")),
                None => blocks,
            },
        );
    }
    for mut shift in renames.shifts {
        let mut text = format!(
            "The instances of {} seem to have changed places.\n\
             The engine refuses a `moved` block from a key that still exists. Give them new keys\n\
             with for_each and ask again, or change the state with these commands, in this order:\n",
            shift.block
        );
        let ends = shift.steps.iter_mut().flatten();
        let secrets =
            ends.map(|address| hide(redactor, address)).filter(|is_secret| *is_secret).count();
        for step in &shift.steps {
            let [from, to] = step.each_ref().map(ToString::to_string);
            text += &format!("  {engine} state mv {}\n", shell_words(&[from, to]));
        }
        text += if secrets > 0 { SECRET_KEY } else { "" };
        paragraphs.push(commented(&text));
    }
    paragraphs.join("\n")
}

/// The line above the blocks of one of several plans.
pub fn moved_heading(plan: &str) -> String {
    commented(&format!("For the root module of {plan}:"))
}
