//! `kubectl order`: put manifests in dependency order, and install or remove them in one pass.

mod args;
mod explain;
mod print;

use args::{Cli, Command, Selection};
use stowage_cli::Failure;
use stowage_core::manifest::Object;

fn main() {
    let cli: Cli = stowage_cli::parse("order", &|_, _| None);
    stowage_cli::finish(match &cli.command {
        None => print::run(&cli.print),
        Some(Command::Explain(args)) => explain::run(args),
    })
}

impl Selection {
    /// The objects that the flags choose.
    fn objects(&self) -> Result<Vec<&'static Object>, Failure> {
        self.filter.select(self.input.manifests(&|_| Err(String::new()), false)?)
    }
}
