//! The part of Stowage that needs no cluster and no terminal.

pub mod diagnostic;
pub mod filter;
pub mod identity;
pub mod kinds;
pub mod manifest;
pub mod order;
pub mod pods;
pub mod references;
pub mod selector;
pub mod spelling;
pub mod value;

pub use diagnostic::Diagnostic;
pub use identity::Identity;
pub use value::{Map, Text, Value};
