//! `reimport` blocks: an object that is imported afresh, and compared with what the state has.

use tfprobe_config::syntax::Block;
use tfprobe_model::{Address, AttributePath};
use tfprobe_system::error::Result;

use super::late::{LateExpression, Observed};
use super::reader::{Item, Reader};

#[derive(Clone, Debug)]
pub struct Reimport {
    pub address: Address,
    /// `None` takes the object's `id`.
    pub id: Option<LateExpression>,
    pub ignore: Vec<AttributePath>,
    /// The block's place in its file, which tells it from any other.
    pub position: usize,
}

impl Reimport {
    pub(super) fn read(reader: &Reader, block: &Block) -> Result<Self> {
        reader.allow(&["id", "ignore"], &[])?;
        let label = reader.label(block, "TYPE.NAME")?;
        let address: Address = label.parse()?;
        if !address.is_managed() {
            return Err(label.error("only an instance of a managed resource can be imported"));
        }
        let id = match reader.body.attribute("id") {
            Some(id)
                if LateExpression::is_needed_for(&id.value)
                    || reader.optional("id", Item::text)?.is_some() =>
            {
                Some(LateExpression::read(&id.value, reader.names, Observed::AFTER)?)
            }
            _ => None,
        };
        let ignore = reader.optional("ignore", |it| it.list(Item::parse))?.unwrap_or_default();
        Ok(Self { address, id, ignore, position: reader.span.range.start })
    }
}
