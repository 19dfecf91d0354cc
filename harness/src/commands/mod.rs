//! The commands that stand on the lower layers. Each folder holds one command: its arguments in
//! `command.rs`, its logic, the type that it stores and its text.

pub mod atlas;
pub mod check;
pub mod evidence;
pub mod forces;
pub mod guard;
pub mod impact;
pub mod old_side;
pub mod upgrade;
pub mod why;
