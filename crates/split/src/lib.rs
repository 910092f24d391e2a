//! Splitting manifests into files: which object goes where, what is in the way, and writing all or nothing.
//!
//! [`plan`] needs no file system, [`survey`] only reads it, and [`Survey::write`] changes it.

mod default_names;
mod plan;
mod portable;
mod sources;
mod survey;
mod template;
mod write;

pub use plan::{File, Naming, PlanOptions, plan};
pub use sources::kustomization_sources;
pub use survey::{Action, Survey, SurveyOptions, survey};
pub use template::Template;
pub use write::WriteError;
