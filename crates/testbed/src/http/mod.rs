//! Just enough HTTP/1.1, on threads, so that the testbed works inside and outside an async runtime.

mod client;
mod listener;
mod message;
mod server;

pub(crate) use client::Api;
pub(crate) use listener::Listener;
pub use server::{Reply, Request, Server};
