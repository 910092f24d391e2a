//! The part of Stowage that needs no cluster and no terminal.

pub mod identity;
pub mod pods;
pub mod spelling;
pub mod value;

pub use identity::Identity;
pub use value::{Map, Text, Value};
