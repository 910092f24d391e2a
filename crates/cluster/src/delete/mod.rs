//! Removing a bundle in reverse order, until it is really gone.

mod engine;
mod keep;
mod sweep;

use std::sync::Arc;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, TryStreamExt, stream};
use stowage_core::manifest::{self, Object};
use stowage_core::order::{self, OrderOptions, Purpose};
use stowage_core::readiness::Verdict;
use stowage_core::report::{Action, Event, ObjectReport, Report};
use stowage_core::rules::RulesFile;
use stowage_core::{Diagnostic, Identity, Value};

use crate::Session;
use crate::discovery::{Discovery, Resource};
use crate::error::ApiError;
use crate::inventory::Inventory;
use crate::placement::Placement;
use crate::session::Stop;

/// Reads that are in flight together.
const READS: usize = 32;

/// What to delete, and how.
pub struct Delete<'a> {
    /// The objects.
    pub objects: &'a [&'a Object],
    /// `-n`.
    pub namespace: Option<&'a str>,
    /// The user's rules.
    pub rules: &'a RulesFile,
    /// Only say what would be deleted.
    pub dry_run: bool,
    /// Let a CRD or Namespace take along what is not in the input.
    pub delete_unlisted: bool,
}

/// An object of the input, and what is to become of it.
struct Target<'a> {
    object: &'a Object,
    identity: Identity,
    fate: Fate,
}

#[derive(Clone)]
enum Fate {
    /// It exists: its resource, and its metadata.
    Delete(Arc<Resource>, Value),
    /// Nothing is done with it, and why.
    Leave(Action, String),
}

/// Deletes. The error is bad input or something unlisted in the way, with the cluster untouched.
pub async fn run(session: &Session, delete: &Delete<'_>) -> Result<Report, Vec<Diagnostic>> {
    attempt(session, delete).await.or_else(Stop::into_outcome)
}

async fn attempt(session: &Session, delete: &Delete<'_>) -> Result<Report, Stop> {
    let placement = Placement::new(session, delete.namespace);
    let survey = async {
        let discovery = session.discovery(Instant::now()).await?;
        let mut targets = find(session, &discovery, placement, delete.objects).await?;
        keep::spare(&mut targets);
        let swept = sweep::along_with(session, &discovery, &targets, delete.delete_unlisted).await?;
        Ok((discovery, targets, swept))
    };
    let (discovery, targets, swept) = session.prepare(survey).await?;

    // Custom resources that would go along are deleted in their turn, while their operator is still there.
    let stub = |(_, live): &(Arc<Resource>, Value)| {
        let mut stub = Value::stub(live.api_version(), &Identity::of(live));
        stub.get_mut("metadata").into_iter().for_each(|metadata| {
            metadata.set("ownerReferences", live["metadata"]["ownerReferences"].clone())
        });
        stub
    };
    let extras: Vec<Object> = manifest::objects_from("the cluster", swept.iter().map(stub).collect());
    let extras = extras.iter().zip(swept).map(|(object, (resource, live))| Target {
        object,
        identity: Identity::of(&live),
        fate: Fate::Delete(resource, live),
    });
    let (skipped, targets): (Vec<Target<'_>>, Vec<Target<'_>>) =
        targets.into_iter().chain(extras).partition(|target| target.object.value.name().is_empty());

    let options = OrderOptions {
        namespace: Some(placement.namespace),
        rules: &delete.rules.order,
        purpose: Purpose::Remove,
    };
    let graph = order::graph(targets.iter().map(|target| target.object).collect(), options);
    if graph.diagnostics.iter().any(Diagnostic::is_error) {
        return Err(Stop::BadInput(graph.diagnostics));
    }
    let by_node: Vec<&Target<'_>> = graph.catalog.iter().map(|(_, entry)| &targets[entry.position]).collect();
    let mut report = engine::run(session, delete, &discovery, &graph, &by_node).await;
    report.objects.reverse();
    for target in skipped {
        let verdict =
            Verdict::progressing("NoName", "what was made from a generateName can't be found again");
        let object = ObjectReport {
            action: Some(Action::Skipped),
            ..ObjectReport::new(target.object.value.api_version(), target.identity, verdict)
        };
        session.tell(Event::Acted(&object));
        report.objects.push(object);
    }
    Ok(report)
}

/// Looks each object up, once.
async fn find<'a>(
    session: &Session,
    discovery: &Discovery,
    placement: Placement<'_>,
    objects: &[&'a Object],
) -> Result<Vec<Target<'a>>, Stop> {
    let resource_of = |object: &Object| {
        discovery.closest(object.value.group(), object.value.kind(), object.value.version())
    };
    let namespaced = |object: &Object| resource_of(object).map(|resource| resource.namespaced);
    let errors: Vec<Diagnostic> =
        objects.iter().filter_map(|object| placement.objection(object, namespaced(object))).collect();
    if !errors.is_empty() {
        return Err(Stop::BadInput(errors));
    }
    let mut seen: HashSet<Identity> = HashSet::default();
    let placed = objects.iter().map(|object| (*object, placement.identity(object, namespaced(object))));
    let placed: Vec<(&Object, Identity)> =
        placed.filter(|(_, identity)| seen.insert(identity.clone())).collect();

    let inventory = &Inventory::new(placed.iter().map(|(_, identity)| identity));
    let look = |(object, identity): (&'a Object, Identity)| async move {
        let absent = Fate::Leave(Action::Absent, String::new());
        let fate = match resource_of(object) {
            _ if object.value.name().is_empty() => absent,
            None if discovery.stale.contains(&identity.group) => {
                Fate::Leave(Action::Refused, format!("the APIService of {} doesn't answer", identity.group))
            }
            None => absent,
            Some(resource) => inventory
                .get(&session.api, resource, &identity)
                .await?
                .map_or(absent, |live| Fate::Delete(Arc::clone(resource), live)),
        };
        Ok::<_, ApiError>(Target { object, identity, fate })
    };
    Ok(stream::iter(placed).map(look).buffered(READS).try_collect().await?)
}

impl Target<'_> {
    /// Its metadata in the cluster, if it is to be deleted.
    fn doomed(&self) -> Option<&Value> {
        if let Fate::Delete(_, live) = &self.fate { Some(live) } else { None }
    }
}

/// For each group and kind, the position of the target that defines it.
fn definitions<'a>(targets: &[Target<'a>]) -> HashMap<(&'a str, &'a str), usize> {
    let made = |(position, target): (usize, &Target<'a>)| {
        let kinds = stowage_core::references::kinds_made_by(&target.object.value).into_iter();
        kinds.map(move |(group, names)| ((group, names["kind"].text()), position))
    };
    targets.iter().enumerate().flat_map(made).collect()
}
