//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum};
use stowage_cli::{FilterArgs, InputArgs, OrderArgs};

const EXAMPLES: &str = "\
Examples:
  # Print a directory in dependency order
  kubectl order -f manifests | kubectl apply -f -

  # Install it in one pass, CRDs and webhooks included, and wait
  kubectl order apply -f manifests -R --wait

  # See why things come in that order
  kubectl order explain -f manifests";

const EXPLAIN_EXAMPLES: &str = "\
Examples:
  kubectl order explain -f manifests
  kubectl order explain -f manifests deployment/web
  kubectl order explain -f manifests -o dot | dot -Tsvg > order.svg";

/// Put manifests in dependency order, and install or remove them in one pass
#[derive(Parser)]
#[command(name = "kubectl order", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
#[command(override_usage = "kubectl order -f PATH [OPTIONS]\n       kubectl order COMMAND -f PATH [OPTIONS]")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub print: PrintArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show the waves, and why each object waits for others
    #[command(after_help = EXPLAIN_EXAMPLES)]
    Explain(ExplainArgs),
}

/// The flags that every command has for choosing its objects.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Selection {
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub order: OrderArgs,
    #[command(flatten)]
    pub filter: FilterArgs,
}

#[derive(Args)]
pub struct PrintArgs {
    /// yaml is the original text, json a v1 List
    #[arg(short = 'o', long, value_enum, value_name = "FORMAT", default_value = "yaml")]
    pub output: PrintFormat,
    /// Last first, the order for deleting
    #[arg(long)]
    pub reverse: bool,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PrintFormat {
    Yaml,
    Json,
    Name,
}

#[derive(Args)]
pub struct ExplainArgs {
    /// Show only what this object waits for, and what waits for it
    #[arg(value_name = "KIND/NAME")]
    pub object: Option<String>,
    /// Output format
    #[arg(short = 'o', long, value_enum, value_name = "FORMAT", default_value = "text")]
    pub output: ExplainFormat,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExplainFormat {
    Text,
    Json,
    Dot,
    Mermaid,
}
