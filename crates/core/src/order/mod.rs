//! Dependency order: edge rules, the graph that they make, and the schedule that runs on it.

mod acyclic;
mod builder;
mod catalog;
mod edges;
mod explain;
mod graph;
mod schedule;

pub use catalog::{Catalog, Entry, Key};
pub use edges::declared::{OrderRule, OrderRuleSpec};
pub use edges::stages::{hook, skipped_hook};
pub use edges::structure::installs_kinds;
pub use explain::Link;
pub use graph::{Edge, Gate, Graph, Node, Strength};
pub use schedule::Schedule;

use crate::Diagnostic;
use crate::manifest::Object;

/// What the order is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// Creating and updating.
    #[default]
    Install,
    /// Deleting, for which the graph is run backwards.
    Remove,
}

/// What shapes an order besides the objects.
#[derive(Clone, Copy, Debug, Default)]
pub struct OrderOptions<'a> {
    /// The namespace of objects that name none, if it is known.
    pub namespace: Option<&'a str>,
    /// The user's own edges.
    pub rules: &'a [OrderRule],
    /// What the order is for.
    pub purpose: Purpose,
}

/// Finds the dependencies among `objects`. With an error among the graph's diagnostics, its order is unsound.
pub fn graph<'a>(objects: Vec<&'a Object>, options: OrderOptions<'a>) -> Graph<'a> {
    let catalog = Catalog::new(objects, options.namespace);
    let mut builder = builder::Builder::new(catalog.len());
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    edges::add_all(&catalog, options, &mut builder, &mut diagnostics);
    Graph::new(catalog, builder, diagnostics)
}
