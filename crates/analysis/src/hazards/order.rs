//! The order in which an engine applies a plan.
//!
//! A write, which is a create, an update or a read, waits for the writes of whatever its block
//! refers to. A delete waits for the deletes of what depended on the object in the state. A write
//! also waits for the deletes on either side of it, unless the deleted object has
//! `create_before_destroy`, which turns that wait round.

use std::collections::{HashMap, HashSet};

use petgraph::graph::{DiGraph, NodeIndex};
use tfprobe_config::tree::{BlockAddress, CREATE_BEFORE_DESTROY, DependencyGraph, Node};
use tfprobe_model::{Action, Address};

use crate::causes::Dependencies;
use crate::chain::{ApplyStep, Work};
use crate::objects::{Object, ObjectId, Objects};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Write(ObjectId),
    Delete(ObjectId),
    /// Stands between two groups of steps, so that each need not be joined to each.
    Junction,
}

impl Step {
    pub fn described(self, objects: &Objects) -> Option<ApplyStep> {
        let (id, action) = match self {
            Self::Junction => return None,
            Self::Delete(id) => (id, Work::Delete),
            Self::Write(id) => match objects[id].action {
                Action::Update => (id, Work::Update),
                Action::Read => (id, Work::Read),
                _ => (id, Work::Create),
            },
        };
        Some(ApplyStep { address: objects[id].address.clone(), action })
    }
}

#[derive(Default)]
pub struct ApplyOrder {
    /// An edge leads from a step to one that it waits for.
    pub graph: DiGraph<Step, ()>,
    pub writes: HashMap<ObjectId, NodeIndex>,
    pub deletes: HashMap<ObjectId, NodeIndex>,
    /// The objects whose delete waits for the writes around it.
    pub deleted_last: HashSet<ObjectId>,
    /// The removed objects of which nothing at hand says whether they had `create_before_destroy`.
    pub of_unknown_order: Vec<ObjectId>,
}

/// The steps of one kind in one block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    Writes,
    EarlyDeletes,
    LateDeletes,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Direction {
    WaitsForGroup,
    HoldsUpGroup,
}

/// A junction that follows the configuration's references.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Milestone {
    /// Whatever the block refers to has been written.
    Ready,
    /// The block's own instances have been written too.
    Written,
    /// The early deletes of whatever the block depends on are done.
    Cleared,
    /// Each new object that depends on the block has been created.
    Superseded,
}

/// The objects of one block that have work, by their module instance.
#[derive(Default)]
struct BlockObjects {
    module: String,
    by_module_instance: HashMap<String, Vec<ObjectId>>,
    junctions: HashMap<(Group, Direction, Option<String>), Option<NodeIndex>>,
}

struct Builder<'a> {
    objects: &'a Objects<'a>,
    references: &'a DependencyGraph<'a>,
    order: ApplyOrder,
    milestones: HashMap<(Milestone, Node), NodeIndex>,
    /// The milestones whose edges are still to be added.
    open: Vec<(Milestone, Node, NodeIndex)>,
}

fn has_write(object: &Object) -> bool {
    !matches!(object.action, Action::NoOp | Action::Delete | Action::Forget)
}

fn is_new(object: &Object) -> bool {
    matches!(object.action, Action::Create | Action::Read)
}

/// Returns the module that an address is in, without and with its keys.
fn module_of(address: &Address) -> (String, String) {
    let (mut module, mut instance) = (String::new(), String::new());
    for (name, key) in address.module_path() {
        module += &format!("{name}.");
        instance += &format!("{name}{key:?}.");
    }
    (module, instance)
}

impl ApplyOrder {
    /// `assumes_last` is the answer for the objects of unknown order.
    pub fn of<'a>(
        objects: &'a Objects<'a>,
        dependencies: &'a Dependencies<'a>,
        assumes_last: bool,
    ) -> Self {
        let mut order = Self::default();
        for (id, object) in objects.all.iter().enumerate().filter(|(_, object)| !object.is_output())
        {
            if has_write(object) {
                order.writes.insert(id, order.graph.add_node(Step::Write(id)));
            }
            if object.action.destroys() && object.address.is_managed() {
                order.deletes.insert(id, order.graph.add_node(Step::Delete(id)));
                let is_last = is_deleted_last(object, objects, dependencies);
                order.of_unknown_order.extend(is_last.is_none().then_some(id));
                order.deleted_last.extend(is_last.unwrap_or(assumes_last).then_some(id));
            }
        }
        let (milestones, open) = Default::default();
        let mut builder =
            Builder { objects, references: dependencies.graph(), order, milestones, open };
        builder.follow_the_state();
        builder.follow_the_configuration();
        builder.order
    }

    /// Whether the first step cannot start before the second has finished.
    pub fn waits(&self, step: NodeIndex, earlier: NodeIndex) -> bool {
        petgraph::algo::has_path_connecting(&self.graph, step, earlier, None)
    }
}

/// Returns `None` if only the state would tell, and the plan came without it.
fn is_deleted_last(
    object: &Object,
    objects: &Objects,
    dependencies: &Dependencies,
) -> Option<bool> {
    if object.is_deposed || object.action != Action::Delete {
        return Some(object.action != Action::DeleteCreate);
    }
    if let Some(stored) = &objects.plan.created_before_destroy {
        return Some(stored.contains(object.moved_from.unwrap_or(&object.address)));
    }
    let block = BlockAddress::of(&object.address);
    let is_set = dependencies.graph().definition(&block)?.flag(CREATE_BEFORE_DESTROY) == Some(true);
    Some(is_set || dependencies.made_first_by().contains_key(&block))
}

impl Builder<'_> {
    fn wait(&mut self, step: NodeIndex, earlier: NodeIndex) {
        self.order.graph.add_edge(step, earlier, ());
    }

    fn step_in(&self, group: Group, id: ObjectId) -> Option<NodeIndex> {
        let is_late = self.order.deleted_last.contains(&id);
        match group {
            Group::Writes => self.order.writes.get(&id).copied(),
            Group::EarlyDeletes if is_late => None,
            Group::LateDeletes if !is_late => None,
            Group::EarlyDeletes | Group::LateDeletes => self.order.deletes.get(&id).copied(),
        }
    }

    fn link(&mut self, step: NodeIndex, direction: Direction, other: NodeIndex) {
        match direction {
            Direction::WaitsForGroup => self.wait(step, other),
            Direction::HoldsUpGroup => self.wait(other, step),
        }
    }

    /// Adds the waits that come from the dependencies which the state has for each object.
    fn follow_the_state(&mut self) {
        let objects = self.objects;
        let has_work = |id: &ObjectId| {
            self.order.writes.contains_key(id) || self.order.deletes.contains_key(id)
        };
        let working = Vec::from_iter((0..objects.all.len()).filter(has_work));
        let mut blocks = HashMap::<String, BlockObjects>::new();
        for id in &working {
            let (module, instance) = module_of(&objects[*id].address);
            let block = blocks.entry(objects[*id].address.without_keys().to_string()).or_default();
            block.module = module;
            block.by_module_instance.entry(instance).or_default().push(*id);
        }
        for id in working {
            let links = self.links_of(id);
            let (module, instance) = module_of(&objects[id].address);
            for name in objects[id].stored.iter().flat_map(|stored| stored.dependency_names()) {
                let Some(block) = blocks.get_mut(name) else { continue };
                // The instances of one module do not wait for each other's objects.
                let instance = (block.module == module).then_some(&instance);
                for (step, direction, group) in &links {
                    if let Some(junction) = self.junction(block, *group, *direction, instance) {
                        self.link(*step, *direction, junction);
                    }
                }
            }
        }
    }

    /// Orders an object's own two steps, and returns how each relates to the steps of a block that
    /// the object depended on.
    fn links_of(&mut self, id: ObjectId) -> Vec<(NodeIndex, Direction, Group)> {
        use {Direction::*, Group::*};
        let write = self.order.writes.get(&id).copied();
        let delete = self.order.deletes.get(&id).copied();
        let towards_writes =
            if self.order.deleted_last.contains(&id) { WaitsForGroup } else { HoldsUpGroup };
        let mut links = Vec::new();
        if let Some(write) = write {
            links
                .extend([(write, WaitsForGroup, EarlyDeletes), (write, HoldsUpGroup, LateDeletes)]);
        }
        if let Some(delete) = delete {
            links.extend([
                (delete, HoldsUpGroup, EarlyDeletes),
                (delete, HoldsUpGroup, LateDeletes),
            ]);
            links.push((delete, towards_writes, Writes));
            write.into_iter().for_each(|write| self.link(delete, towards_writes, write));
        }
        links
    }

    /// Returns the junction before or after a group, or `None` if the group is empty.
    fn junction(
        &mut self,
        block: &mut BlockObjects,
        group: Group,
        direction: Direction,
        instance: Option<&String>,
    ) -> Option<NodeIndex> {
        let members = &block.by_module_instance;
        *block.junctions.entry((group, direction, instance.cloned())).or_insert_with(|| {
            let ids = match instance {
                Some(instance) => members.get(instance)?.clone(),
                None => members.values().flatten().copied().collect(),
            };
            let mut steps =
                Vec::from_iter(ids.into_iter().filter_map(|id| self.step_in(group, id)));
            steps.sort();
            if steps.len() <= 1 {
                return steps.pop();
            }
            let junction = self.order.graph.add_node(Step::Junction);
            steps.into_iter().for_each(|step| self.link(junction, direction, step));
            Some(junction)
        })
    }

    fn milestone(&mut self, milestone: Milestone, node: &Node) -> NodeIndex {
        *self.milestones.entry((milestone, node.clone())).or_insert_with(|| {
            let junction = self.order.graph.add_node(Step::Junction);
            self.open.push((milestone, node.clone(), junction));
            junction
        })
    }

    fn wait_for_milestone(&mut self, step: NodeIndex, milestone: Milestone, node: &Node) {
        let junction = self.milestone(milestone, node);
        self.wait(step, junction);
    }

    fn wait_for_instances(
        &mut self,
        step: NodeIndex,
        group: Group,
        node: &Node,
        is_meant: fn(&Object) -> bool,
    ) {
        let objects = self.objects;
        let instances = node.block().map_or(&[][..], |block| objects.of_definition(block));
        for id in instances.iter().filter(|id| is_meant(&objects[**id])) {
            self.step_in(group, *id).into_iter().for_each(|earlier| self.wait(step, earlier));
        }
    }

    /// Adds the waits that come from references. For a new object they also stand in for the state's.
    fn follow_the_configuration(&mut self) {
        for (id, object) in self.objects.all.iter().enumerate() {
            let node = || Node::Block(BlockAddress::of(&object.address));
            if let Some(write) = self.step_in(Group::Writes, id) {
                self.wait_for_milestone(write, Milestone::Ready, &node());
                if is_new(object) {
                    self.wait_for_milestone(write, Milestone::Cleared, &node());
                }
            }
            if let Some(delete) = self.step_in(Group::LateDeletes, id) {
                self.wait_for_milestone(delete, Milestone::Superseded, &node());
            }
        }
        while let Some((milestone, node, junction)) = self.open.pop() {
            self.add_edges(milestone, &node, junction);
        }
    }

    fn add_edges(&mut self, milestone: Milestone, node: &Node, junction: NodeIndex) {
        let neighbours = match milestone {
            Milestone::Written => {
                self.wait_for_milestone(junction, Milestone::Ready, node);
                return self.wait_for_instances(junction, Group::Writes, node, |_| true);
            }
            Milestone::Superseded => self.references.direct_dependents_of(node),
            Milestone::Ready | Milestone::Cleared => self.references.direct_dependencies_of(node),
        };
        for other in neighbours.iter().filter(|other| *other != node) {
            match milestone {
                Milestone::Cleared => {
                    self.wait_for_instances(junction, Group::EarlyDeletes, other, |_| true)
                }
                Milestone::Superseded => {
                    self.wait_for_instances(junction, Group::Writes, other, is_new)
                }
                _ if let Some(writes) = self.writes_named_by_key(node, other) => {
                    writes.into_iter().for_each(|write| self.wait(junction, write));
                    continue;
                }
                _ => {
                    self.wait_for_milestone(junction, Milestone::Written, other);
                    continue;
                }
            }
            self.wait_for_milestone(junction, milestone, other);
        }
    }

    /// Returns the only writes of a resource that a block waits for, if it names each by a literal key.
    fn writes_named_by_key(&self, dependent: &Node, resource: &Node) -> Option<Vec<NodeIndex>> {
        let instances = self.objects.of_definition(resource.block()?);
        if instances.len() < 2 {
            return None;
        }
        let mut writes = Vec::new();
        for key in self.references.keys_named(dependent.block()?, resource.block()?)? {
            let named =
                instances.iter().filter(|id| self.objects[**id].address.key() == Some(&key));
            let own = Vec::from_iter(named.filter_map(|id| self.step_in(Group::Writes, *id)));
            // The engine falls back on the whole resource if the instance has no step.
            own.first()?;
            writes.extend(own);
        }
        Some(writes)
    }
}
