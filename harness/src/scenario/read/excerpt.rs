//! The source of one case of a scenario, from which a scenario of its own can be written.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tfprobe_config::syntax::{Block, Body, Item};
use tfprobe_model::Value;

use super::reader::Reader;
use crate::scenario::language::{Names, as_hcl};

/// Where a scenario's paths start.
#[derive(Clone)]
pub enum Base {
    Folder(PathBuf),
    /// The folder of this file of a built-in suite, such as `adr-016/q1/q1-module.probe.hcl`.
    BuiltIn(String),
}

pub struct Excerpt<'a> {
    pub(super) body: &'a Body,
    pub(super) names: Names,
    pub(super) matrix: Vec<(String, Value)>,
    /// The line of each block that the case uses.
    pub(super) used: BTreeSet<usize>,
    pub(super) step_names: Vec<String>,
    pub(super) base: Base,
}

impl<'a> Excerpt<'a> {
    pub fn base(&self) -> Base {
        self.base.clone()
    }

    pub fn uses(&self, block: &Block) -> bool {
        // A `reimport` has no `when` of its own.
        block.kind == "reimport" || self.used.contains(&block.kind_span.line())
    }

    /// The text of a block, without the blocks in it that the case does not use.
    pub fn text_of(&self, block: &Block) -> String {
        let mut text = block.span.text().to_owned();
        for inner in block.body.blocks() {
            let kept = if self.uses(inner) { self.text_of(inner) } else { String::new() };
            text = text.replacen(inner.span.text(), &kept, 1);
        }
        text
    }

    /// All that is not a step or the question, with a matrix that has only this case.
    pub fn settings(&self) -> Vec<String> {
        let text = |item: &Item| match item {
            Item::Attribute(attribute) => {
                matches!(&*attribute.name, "cluster" | "engines" | "simulate")
                    .then(|| attribute.span.text().to_owned())
            }
            Item::Block(block) if block.kind == "matrix" => {
                let line =
                    |(key, value): &(String, Value)| format!("  {key} = [{}]\n", as_hcl(value));
                Some(format!("matrix {{\n{}}}", String::from_iter(self.matrix.iter().map(line))))
            }
            Item::Block(block) => {
                (block.kind != "step" && self.uses(block)).then(|| self.text_of(block))
            }
        };
        self.body.items.iter().filter_map(text).collect()
    }

    /// The case's steps, each with its name.
    pub fn steps(&self) -> Vec<(&str, &'a Block)> {
        let blocks = self.body.blocks_of("step").filter(|block| self.uses(block));
        self.step_names.iter().map(String::as_str).zip(blocks).collect()
    }

    pub fn is_during_a_wait(&self, block: &Block) -> bool {
        let reader = Reader { names: &self.names, body: &block.body, span: &block.kind_span };
        let during = reader.get("during").ok().flatten();
        block.kind == "kube" && during.is_some_and(|item| item.value.as_str() == Some("wait"))
    }
}
