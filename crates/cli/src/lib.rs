//! What the three plugins share, so that they feel like one product: flags, messages, colour, progress, exit
//! codes and completion.

pub mod completion;
mod exit;
mod filter;
mod input;
pub mod messages;
pub mod output;
mod parse;
pub mod progress;
pub mod run;
pub mod text;

pub use exit::{Exit, Failure, Outcome, finish};
pub use filter::FilterArgs;
pub use input::{Download, InputArgs, OrderArgs, RulesArg};
pub use parse::parse;

/// Reading manifests is mostly small allocations on several threads, which this does much faster than libc.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
