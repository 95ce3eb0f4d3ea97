//! Worlds, replanners, monitors and repairs against fresh solves and the slow interpreter.

mod beyond;
mod delivery;
mod library;
mod random;
mod reference;
mod wide;
