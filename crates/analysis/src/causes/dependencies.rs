//! The configuration's dependency graph, which is built only if a question needs it.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use tfprobe_config::tree::{
    BlockAddress, CREATE_BEFORE_DESTROY, Definition, Definitions, DependencyGraph, Node,
    ResourceMode,
};
use tfprobe_model::{Action, Address};

use crate::objects::{Object, ObjectId, Objects};

/// A note names at most this many of the resources that use an object.
const MAX_USERS: usize = 3;

pub struct Dependencies<'a> {
    root: &'a Definitions,
    graph: OnceCell<DependencyGraph<'a>>,
    made_first_by: OnceCell<HashMap<BlockAddress, BlockAddress>>,
    /// The answers of [`Self::pending_upstream_of`].
    pending: RefCell<HashMap<BlockAddress, Vec<ObjectId>>>,
}

/// Whether the plan has a change for this managed resource instance.
pub(super) fn is_pending(object: &Object) -> bool {
    object.is_resource() && object.action != Action::NoOp
}

impl<'a> Dependencies<'a> {
    pub fn of(root: &'a Definitions) -> Self {
        Self {
            root,
            graph: OnceCell::new(),
            made_first_by: OnceCell::new(),
            pending: RefCell::default(),
        }
    }

    /// Returns the resources that refer to an object's block, through named values at most.
    pub fn users_of(&self, address: &Address) -> Vec<BlockAddress> {
        let used = BlockAddress::of(address);
        let dependents = self.graph().dependents_of([Node::Block(used.clone())]);
        let is_a_user = |user: &&BlockAddress| {
            let mut settings =
                self.graph().definition(user).into_iter().flat_map(|block| block.settings());
            user.name.resource_mode() == Some(ResourceMode::Managed)
                && settings.any(|(_, written)| {
                    self.graph()
                        .resources_behind(&user.module, written)
                        .iter()
                        .any(|(read, _)| *read == used)
                })
        };
        dependents
            .iter()
            .filter_map(Node::block)
            .filter(is_a_user)
            .take(MAX_USERS)
            .cloned()
            .collect()
    }

    pub fn graph(&self) -> &DependencyGraph<'a> {
        self.graph.get_or_init(|| DependencyGraph::of(self.root))
    }

    /// Returns the objects with a pending change in a block, or in any block that it depends on.
    pub fn pending_upstream_of(&self, block: BlockAddress, objects: &Objects) -> Vec<ObjectId> {
        let find = |block: &BlockAddress| {
            let start = vec![Node::Block(block.clone())];
            let upstream = self.graph().dependencies_of(start, &mut HashSet::new());
            let blocks = upstream.iter().filter_map(Node::block);
            let instances = blocks.flat_map(|block| objects.of_definition(block)).copied();
            instances.filter(|id| is_pending(&objects[*id])).collect()
        };
        self.pending.borrow_mut().entry(block).or_insert_with_key(find).clone()
    }

    /// Returns, for each block that something with `create_before_destroy` depends on, one such
    /// dependent. A block that sets that argument itself is left out.
    pub fn made_first_by(&self) -> &HashMap<BlockAddress, BlockAddress> {
        self.made_first_by.get_or_init(|| self.find_setters())
    }

    fn find_setters(&self) -> HashMap<BlockAddress, BlockAddress> {
        let graph = self.graph();
        let is_set = |block: &Definition| block.flag(CREATE_BEFORE_DESTROY) == Some(true);
        let setters = graph.blocks().filter(|(_, block)| is_set(block));
        let mut setters = Vec::from_iter(setters.map(|(address, _)| address));
        setters.sort_by_cached_key(ToString::to_string);
        let mut seen = HashSet::new();
        let mut found = HashMap::new();
        for setter in setters {
            let direct = graph.direct_dependencies_of(&Node::Block(setter.clone())).to_vec();
            for block in graph.dependencies_of(direct, &mut seen).iter().filter_map(Node::block) {
                if !graph.definition(block).is_some_and(is_set) {
                    found.insert(block.clone(), setter.clone());
                }
            }
        }
        found
    }
}
