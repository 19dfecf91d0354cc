//! The losses that by themselves call for no major version of a module that manages a service's objects.

use std::collections::BTreeMap;

use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, Reach};
use tfprobe_results::{Chain, Explained, SetAside};

use super::verdict::Loss;

/// Returns the objects that exist only in the state or on disk, and the outputs that change only
/// because a file is built again.
pub(super) fn minor_losses(plan: &Plan, losses: &[Loss], why: &[Explained]) -> Vec<SetAside> {
    let providers = plan
        .resource_changes
        .iter()
        .filter_map(|entry| Some((&entry.address, entry.provider.as_ref()?)));
    let reaches = BTreeMap::from_iter(providers.map(|(address, source)| (address, source.reach())));
    if reaches.iter().all(|(address, reach)| reach.is_local() || !address.is_managed()) {
        return Vec::new();
    }
    let builds_files = |address: Address| {
        let provider = match address.type_name() {
            // This is a local value, and no resource.
            "local" => return false,
            name => name.split('_').next().unwrap_or_default(),
        };
        matches!(Reach::of_official(provider), Reach::NamedFiles | Reach::FilesWhilePlanning)
    };
    let passes_a_file =
        |chain: &Chain| chain.backwards().any(|hop| hop.address.parse().is_ok_and(builds_files));
    let follows_files = |address: &Address| {
        let explained = why.iter().find(|explained| explained.address == *address);
        explained.is_some_and(|it| !it.chains.is_empty() && it.chains.iter().all(passes_a_file))
    };
    let reason = |Loss { address, .. }: &Loss| match reaches.get(address) {
        Some(reach) => reach.is_local().then_some("destroyed, but only in the state or on disk"),
        None => follows_files(address).then_some("changed only by a file that is built again"),
    };
    let minor = |loss: &Loss| {
        Some(SetAside { address: loss.address.clone(), reason: reason(loss)?.to_owned() })
    };
    losses.iter().filter_map(minor).collect()
}
