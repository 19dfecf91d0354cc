//! Makes one chain of two: from the edit to an output of one root, and from there to the victim in
//! the root that reads it. Each place becomes a path from the top of the repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use tfprobe_analysis::{Edit, EditAction, Edited};
use tfprobe_model::Value;
use tfprobe_results::{Case, Chain, Hop};
use tfprobe_session::configuration::{Repository, Side, Survey, UnitInputs};

use super::deployments::{Deployment, Kind};
use super::links::Graph;
use super::runner::Arrival;

pub struct Crossing<'a> {
    pub survey: &'a Survey,
    /// At the deployment's root module.
    pub repository: &'a Repository,
    pub graph: &'a Graph,
    pub deployment: &'a Deployment,
    pub arrivals: &'a [Arrival<'a>],
    pub unit_inputs: &'a [UnitInputs; 2],
}

fn scalars(value: &Value) -> BTreeSet<String> {
    match value.as_str() {
        Some(text) => [text.to_owned()].into(),
        None if value.is_collection() => {
            value.children().flat_map(|(_, part)| scalars(part)).collect()
        }
        None => [value.to_string()].into(),
    }
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter))
        .any(|own| own == word)
}

impl Crossing<'_> {
    /// Rewrites the chains of a case, and returns the one that leads to each output.
    pub fn join_chains(&self, case: &mut Case) -> BTreeMap<String, Chain> {
        let mut to_outputs = BTreeMap::new();
        for explained in case
            .steps
            .iter_mut()
            .filter_map(|step| step.observation.as_mut())
            .flat_map(|seen| &mut seen.why)
        {
            explained.chains = explained.chains.iter().map(|chain| self.joined(chain)).collect();
            explained.order = explained
                .order
                .as_ref()
                .map(|chain| self.placed(chain.hops()).into_iter().collect());
            for hazard in &mut explained.hazards {
                hazard.chain = self.placed(hazard.chain.hops()).into_iter().collect();
            }
            if let Some(chain) = explained.chains.first().filter(|_| explained.address.is_output())
            {
                to_outputs.insert(
                    explained.address.name().to_owned(),
                    chain.hops().into_iter().map(|hop| self.named(hop)).collect(),
                );
            }
        }
        to_outputs
    }

    /// In another root's chain, a hop says which root it is in.
    fn named(&self, hop: &Hop) -> Hop {
        let has_a_root = self
            .graph
            .deployments
            .iter()
            .any(|root| hop.address.starts_with(&format!("{}: ", root.name())));
        let address = if has_a_root {
            hop.address.clone()
        } else {
            format!("{}: {}", self.deployment.name(), hop.address)
        };
        Hop { address, ..hop.clone() }
    }

    fn place_from_the_top(&self, place: &str) -> String {
        let (file, line) = place
            .rsplit_once(':')
            .map_or((place, String::new()), |(file, line)| (file, format!(":{line}")));
        self.repository
            .path_from_the_top(Path::new(file))
            .map_or_else(|| place.to_owned(), |path| format!("{}{line}", path.display()))
    }

    fn placed(&self, hops: Vec<&Hop>) -> Vec<Hop> {
        let mut hops = Vec::from_iter(hops.into_iter().cloned());
        for hop in &mut hops {
            let of_edits = hop
                .edits
                .iter_mut()
                .flat_map(|edit| [Some(&mut edit.place), edit.old_place.as_mut()]);
            of_edits
                .chain([hop.place.as_mut()])
                .flatten()
                .for_each(|place| *place = self.place_from_the_top(place));
        }
        hops
    }

    fn joined(&self, chain: &Chain) -> Chain {
        let mut hops = self.placed(chain.hops());
        let inputs =
            Vec::from_iter(hops.first().into_iter().flat_map(|first| self.changed_inputs(first)));
        let arrival = self.arrivals.iter().find(|arrival| match &arrival.link.reader {
            Some(reader) => self.is_read_at_the_start(&hops, &reader.name, arrival),
            None => inputs.iter().any(|input| self.passes_into(arrival, input)),
        });
        let upstream = arrival
            .and_then(|arrival| arrival.from.chains.get(arrival.output))
            .cloned()
            .unwrap_or_default();
        if let Some(first) = hops.first_mut() {
            if upstream.backwards().next().is_some() {
                (first.cause, first.root_cause, first.edits) = Default::default();
                first.notes.clear();
            } else if first.edits.is_empty() {
                first.edits.extend(inputs.iter().filter_map(|input| self.edit_behind(input)));
            }
        }
        hops.into_iter().fold(upstream, |chain, hop| chain.then(hop))
    }

    fn is_read_at_the_start(&self, hops: &[Hop], reader: &str, arrival: &Arrival) -> bool {
        let Some(first) = hops.first() else { return false };
        let is_that_reader = first
            .address
            .split_once(reader)
            .is_some_and(|(_, key)| key.is_empty() || key.starts_with('['));
        let read = first.attribute.iter().chain(hops.iter().find_map(|hop| hop.reads.as_ref()));
        let names = |arrival: &Arrival| read.clone().any(|path| has_word(path, arrival.output));
        is_that_reader && (names(arrival) || !self.arrivals.iter().any(names))
    }

    /// The unit's inputs that differ between the sides, and from which this hop gets its new value.
    fn changed_inputs(&self, first: &Hop) -> Vec<&str> {
        let [old, new] = self.unit_inputs;
        let names = BTreeSet::from_iter([old, new].into_iter().flat_map(UnitInputs::names));
        let said =
            Vec::from_iter(first.origins.iter().chain([&first.address]).chain(&first.root_cause));
        let is_meant = |name: &&str| {
            said.iter().any(|text| {
                text.split("var.")
                    .skip(1)
                    .any(|rest| rest.starts_with(*name) && has_word(rest, name))
            })
        };
        names
            .into_iter()
            .filter(|name| self.deployment.kind == Kind::Unit && old.value(name) != new.value(name))
            .filter(is_meant)
            .collect()
    }

    /// Whether an input holds a part of the output that only one side has.
    fn passes_into(&self, arrival: &Arrival, input: &str) -> bool {
        let sides = [&arrival.publication.before, &arrival.publication.after];
        let [old, new] =
            sides.map(|side| side.values.get(arrival.output).map(scalars).unwrap_or_default());
        let [was, is] = self
            .unit_inputs
            .each_ref()
            .map(|inputs| inputs.value(input).as_ref().map(scalars).unwrap_or_default());
        let holds =
            |input: &BTreeSet<String>, part: &String| input.iter().any(|text| text.contains(part));
        self.deployment.edits.is_empty() && self.arrivals.len() == 1
            || new.difference(&old).any(|part| holds(&(&is - &was), part))
            || old.difference(&new).any(|part| holds(&(&was - &is), part))
    }

    /// Terragrunt does not say where an input comes from. This takes the edited line of its files that
    /// names the input, or else the first.
    fn edit_behind(&self, input: &str) -> Option<Edit> {
        let mut lines = Vec::new();
        for file in self
            .deployment
            .edits
            .iter()
            .filter(|file| file.extension().is_none_or(|extension| extension != "tf"))
        {
            let [old, new] = [Side::Commit, Side::WorkingTree]
                .map(|side| self.survey.text(side, file).unwrap_or_default());
            let before = BTreeSet::from_iter(old.lines().map(str::trim));
            let added = new.lines().zip(1..).filter(|(line, _)| !before.contains(line.trim()));
            let own = Vec::from_iter(added.map(|(line, number)| {
                (has_word(line, input), format!("{}:{number}", file.display()))
            }));
            let first_other =
                old.lines().zip(new.lines()).take_while(|(was, is)| was == is).count() + 1;
            lines.extend(if own.is_empty() {
                vec![(false, format!("{}:{first_other}", file.display()))]
            } else {
                own
            });
        }
        let (is_named, place) =
            lines.iter().find(|(is_named, _)| *is_named).or(lines.first())?.clone();
        Some(Edit {
            place,
            kind: Edited::VariableFile,
            action: EditAction::Changed,
            subject: format!("the input {input}"),
            is_item: false,
            old: None,
            new: None,
            old_place: None,
            uncertain: !is_named && lines.len() > 1,
        })
    }
}
