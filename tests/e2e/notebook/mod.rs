//! The notebook plugin, on a real ipykernel.

mod ai;
mod cells;
mod files;
mod kernels;
mod running;
