//! Everything in Stowage that talks to a cluster.

pub mod connection;
