//! Runs IR on this machine, and work in child processes. Only the tools do either.

mod fork;
mod jit;
mod retarget;

pub(crate) use fork::{Child, restart_clock};
pub(crate) use jit::{Code, Fiber, Host, Request, request_address};

pub(crate) use retarget::Promise;
