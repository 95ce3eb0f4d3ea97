//! The planning methods of the textbooks, each able to show its work.

pub mod record;
