//! The places in source code that declare something secret, and the names that it uses openly.

use std::collections::{BTreeSet, HashSet};

use tfprobe_config::syntax::{Block, Expression, ExpressionKind, Item, Operator, SPLAT_ITEM};

use super::arguments::SensitiveArguments;
use super::flow::{Flow, Relation, Scope, SelectorStep, function_name};
use super::modules::{ModuleTree, has_flag};

const CALL_SETTINGS: [&str; 6] =
    ["source", "version", "count", "for_each", "providers", "depends_on"];

fn is_secret(block: &Block) -> bool {
    has_flag(block, "sensitive") || has_flag(block, "ephemeral")
}

/// Marks each sensitive or ephemeral variable, in every module.
pub(super) fn mark_variables<'a>(tree: &'a ModuleTree, flow: &mut Flow<'a>) {
    for (folder, block) in tree.blocks().filter(|(_, it)| it.kind == "variable" && is_secret(it)) {
        flow.mark_variable(folder, block.label(0), &[], Relation::Same);
    }
}

/// Marks secret outputs, calls of `sensitive`, what a schema marks, and what goes to a variable
/// whose declaration is not at hand.
pub(super) fn mark_expressions<'a>(
    tree: &'a ModuleTree,
    arguments: &SensitiveArguments,
    flow: &mut Flow<'a>,
) {
    let variables = tree.blocks().filter(|(_, block)| block.kind == "variable");
    let declared: HashSet<_> = variables.map(|(folder, block)| (folder, block.label(0))).collect();
    for (folder, block) in tree.blocks() {
        let scope = Scope::of(folder, block);
        for attribute in block.body.attributes() {
            let name = attribute.name.as_str();
            if block.kind == "output" && name == "value" && is_secret(block) {
                flow.mark(&scope, &attribute.value, &[], Relation::Same);
            } else if block.kind == "module" && !CALL_SETTINGS.contains(&name) {
                let callees = &flow.callees[&(folder, block.label(0))];
                if !callees.iter().any(|callee| declared.contains(&(*callee, name))) {
                    flow.mark(&scope, &attribute.value, &[], Relation::Unknown);
                }
            }
        }
        let checked = block.body.blocks_of("data").filter(|_| block.kind == "check");
        for user in checked.chain([block]) {
            arguments.of(user).for_each(|selector| mark_argument(flow, &scope, user, selector));
        }
        visit(&scope, block, &mut |scope, expression| {
            if function_name(expression) == Some("sensitive") {
                flow.mark(scope, expression, &[], Relation::Same);
            }
        });
    }
}

fn mark_argument<'a>(
    flow: &mut Flow<'a>,
    scope: &Scope<'a>,
    block: &'a Block,
    selector: &[SelectorStep],
) {
    let Some((step, rest)) = selector.split_first() else { return };
    for item in &block.body.items {
        match item {
            Item::Attribute(it) if step.admits(&it.name) => {
                flow.mark(scope, &it.value, rest, Relation::Same);
            }
            Item::Block(it) if step.admits(&it.kind) => mark_argument(flow, scope, it, rest),
            Item::Block(it) if it.kind == "dynamic" && step.admits(it.label(0)) => {
                for content in it.body.blocks_of("content") {
                    mark_argument(flow, &scope.inside(it), content, rest);
                }
            }
            _ => {}
        }
    }
}

/// Calls `each` for every expression in the block, at any depth.
fn visit<'a>(
    scope: &Scope<'a>,
    block: &'a Block,
    each: &mut impl FnMut(&Scope<'a>, &'a Expression),
) {
    block.body.blocks().for_each(|inner| visit(&scope.inside(inner), inner, each));
    let mut pending = Vec::from_iter(block.body.attributes().map(|it| (scope.clone(), &it.value)));
    while let Some((scope, expression)) = pending.pop() {
        each(&scope, expression);
        match &expression.kind {
            ExpressionKind::For(it) => {
                let inner = scope.with(&it.value_name, &it.collection, false);
                pending.extend(it.body().map(|part| (inner.clone(), part)));
                pending.push((scope, &it.collection));
            }
            ExpressionKind::Splat(it) => {
                pending.push((scope.with(SPLAT_ITEM, &it.source, false), &it.each));
                pending.push((scope, &it.source));
            }
            _ => pending.extend(expression.children().into_iter().map(|it| (scope.clone(), it))),
        }
    }
}

/// The words that name something: blocks, arguments, attributes, and the keys of objects that are
/// no secret, which include the attributes of types.
pub(super) fn names(tree: &ModuleTree, flow: &Flow) -> BTreeSet<String> {
    let secret_keys: HashSet<_> = flow.keys.iter().map(|it| std::ptr::from_ref(it.0)).collect();
    let text = |it: &Expression| Some(it.as_literal()?.as_str()?.to_owned());
    let mut names = BTreeSet::new();
    for (folder, block) in tree.blocks() {
        let mut blocks = vec![block];
        while let Some(block) = blocks.pop() {
            names.insert(block.kind.clone());
            names.extend(block.labels.iter().map(|label| label.text.clone()));
            names.extend(block.body.attributes().map(|it| it.name.clone()));
            blocks.extend(block.body.blocks());
        }
        visit(&Scope::of(folder, block), block, &mut |_, expression| match &expression.kind {
            ExpressionKind::Operation(Operator::Attribute, both) => {
                names.extend(both.last().and_then(text));
            }
            ExpressionKind::Object(entries) => {
                let keys = entries.iter().map(|(key, _)| key);
                let open = keys.filter(|key| !secret_keys.contains(&std::ptr::from_ref(*key)));
                names.extend(open.filter_map(text));
            }
            _ => {}
        });
    }
    names
}
