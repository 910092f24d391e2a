//! Objects that are marked to stay, and what they can't stay without.

use foldhash::HashMap;
use stowage_core::Value;
use stowage_core::report::Action;

use super::{Fate, Target, definitions};

/// Annotations, and the word in their value that asks for an object to be left.
const MARKS: &[(&str, &str)] = &[
    ("helm.sh/resource-policy", "keep"),
    ("argocd.argoproj.io/sync-options", "Delete=false"),
    ("argocd.argoproj.io/sync-options", "Prune=false"),
    ("cli-utils.sigs.k8s.io/on-remove", "keep"),
    ("client.lifecycle.config.k8s.io/deletion", "detach"),
    ("kapp.k14s.io/delete-strategy", "orphan"),
];

/// The server refuses to delete these.
const PERMANENT_NAMESPACES: [&str; 3] = ["default", "kube-system", "kube-public"];

fn mark(object: &Value) -> Option<String> {
    let has = |(key, word): &&(&str, &str)| {
        object.annotation(key).split(',').any(|found| found.trim().eq_ignore_ascii_case(word))
    };
    MARKS.iter().find(has).map(|(key, word)| format!("{key}: {word}"))
}

/// Takes the objects that stay out of those to be deleted. A mark counts in the manifest and in the cluster alike.
pub(super) fn spare(targets: &mut [Target<'_>]) {
    let definitions = definitions(targets);
    let is_namespace = |target: &Target<'_>| target.identity.is("", "Namespace");
    let namespaces = targets.iter().enumerate().filter(|(_, target)| is_namespace(target));
    let namespaces: HashMap<&str, usize> =
        namespaces.map(|(position, target)| (target.object.value.name(), position)).collect();
    let mut staying: Vec<(usize, String)> = Vec::new();
    for (position, target) in targets.iter().enumerate() {
        let Some(live) = target.doomed() else { continue };
        let permanent = is_namespace(target) && PERMANENT_NAMESPACES.contains(&live.name());
        let why = mark(&target.object.value)
            .or_else(|| mark(live))
            .or_else(|| permanent.then(|| "every cluster has it".to_owned()));
        staying.extend(why.map(|why| (position, why)));
    }
    // In the order found, so that an object's own mark is the reason given for it.
    let mut staying = std::collections::VecDeque::from(staying);
    while let Some((position, why)) = staying.pop_front() {
        let target = &mut targets[position];
        if target.doomed().is_some() {
            target.fate = Fate::Leave(Action::Kept, why);
            let (value, identity) = (&target.object.value, &target.identity);
            let needs = [
                namespaces.get(identity.namespace.as_str()),
                definitions.get(&(value.group(), value.kind())),
            ];
            staying.extend(
                needs
                    .into_iter()
                    .flatten()
                    .map(|needed| (*needed, format!("{identity} stays, and needs it"))),
            );
        }
    }
}
