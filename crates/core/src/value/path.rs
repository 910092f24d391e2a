//! The address of a field inside a value.

use std::fmt;

use super::Text;

/// One step down into a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    /// Into a map.
    Key(Text),
    /// Into a list.
    Index(usize),
}

/// The address of a field, shown as `spec.containers[0].name`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPath(pub Vec<Step>);

impl FieldPath {
    /// The path of dot-separated keys such as `metadata.name`.
    pub fn dotted(path: &str) -> Self {
        Self(path.split('.').map(|key| Step::Key(key.into())).collect())
    }

    /// This path, and then a key.
    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.into()))
    }

    /// This path, and then a list position.
    pub fn index(&self, position: usize) -> Self {
        self.then(Step::Index(position))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(position) => write!(f, "[{position}]")?,
                Step::Key(key) if key.is_empty() || key.contains(['.', '[', ' ']) => write!(f, "[{key:?}]")?,
                Step::Key(key) if depth == 0 => write!(f, "{key}")?,
                Step::Key(key) => write!(f, ".{key}")?,
            }
        }
        Ok(())
    }
}
