//! The blocks of a configuration, under the names by which they are referred to. They come from
//! the loader, or from the outline in a plan where the source is not at hand.

mod definitions;
mod load;
mod marks;
mod nested;
mod outline;
mod reference;

pub use definitions::{
    CREATE_BEFORE_DESTROY, Definition, Definitions, ENABLED, IGNORE_CHANGES, MovedBlock,
    REPLACE_TRIGGERED_BY,
};
pub use load::{Sources, load};
pub use marks::{EditId, GIVEN, IF_NULL, Mark, with_edits};
pub use nested::at;
pub use reference::{Reference, calls, place_of, references};
