//! What popular node packs do in the browser. The server never sees it, so a converter must repeat it.

mod kj_nodes;
mod rgthree;
mod set_get;
mod use_everywhere;
mod video_helper;

use std::borrow::Cow;

pub use rgthree::{mend_loras, uses_lora_rows};
pub use set_get::{Family, Setters};
pub use use_everywhere::temporary_links;

use crate::canvas::model::{Model, Node, Role};
use crate::canvas::saved::SavedNode;
use crate::canvas::widgets::Reading;
use crate::{Chance, Class};

/// The role of a pack's class that is never sent to the server.
pub fn role(class_type: &str) -> Option<Role<'static>> {
    set_get::role(class_type)
        .or_else(|| rgthree::role(class_type))
        .or_else(|| video_helper::role(class_type))
}

/// The widgets of a class whose pack saves them in its own way.
pub fn read_widgets<'a>(
    node: &Node<'a>,
    class: &'a Class,
    owner: (usize, usize),
) -> Option<Reading<'a>> {
    rgthree::read_widgets(node, class, owner)
        .or_else(|| video_helper::read_widgets(node, class, owner))
}

pub fn fills_file_names(class_type: &str) -> bool {
    class_type == video_helper::COMBINE || kj_nodes::SAVERS.contains(&class_type)
}

/// The changes that packs make to a graph for each run.
pub fn before_queueing(model: &mut Model, graph: usize, chance: &mut dyn Chance) {
    rgthree::repeat_modes(&mut model.graphs[graph]);
    rgthree::unmute_one(&mut model.graphs[graph], chance);
    use_everywhere::connect(model, graph);
}

/// The name that a saved input has in today's version of its pack.
pub fn input_name<'a>(node: &SavedNode, name: Cow<'a, str>) -> Cow<'a, str> {
    if name == "batch_manager" && node.kind.text().starts_with("VHS_") {
        "meta_batch".into()
    } else {
        name
    }
}
