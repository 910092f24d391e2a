//! Telling "configured" from "unchanged", from an object's metadata before and after.

use stowage_core::Value;

/// Whether applying `sent` changed the object. A new resource version alone may be a controller's doing.
pub(super) fn was_changed(before: &Value, after: &Value, sent: &Value, manager: &str) -> bool {
    let (before, after) = (&before["metadata"], &after["metadata"]);
    let entries = |metadata: &Value, ours: bool| -> Vec<Value> {
        let is_ours =
            |entry: &Value| entry["manager"].text() == manager && entry["operation"].text() == "Apply";
        metadata["managedFields"].items().iter().filter(|entry| is_ours(entry) == ours).cloned().collect()
    };
    let relabelled = |section: &&str| {
        sent["metadata"][*section].entries().any(|(key, _)| before[*section][key] != after[*section][key])
    };
    // An entry's time changes with each of its manager's changes, but counts only whole seconds.
    let only_we_wrote = || entries(before, false) == entries(after, false);
    entries(before, true) != entries(after, true)
        || ["labels", "annotations"].iter().any(relabelled)
        || match after.get("generation") {
            Some(generation) => before["generation"] != *generation,
            None => before["resourceVersion"] != after["resourceVersion"] && only_we_wrote(),
        }
}
