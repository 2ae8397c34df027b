//! KJNodes. Its Set and Get nodes are in `set_get`.

/// The pack fills in the patterns in the `filename_prefix` of these.
pub const SAVERS: &[&str] = &[
    "DecodeAndSaveVideo",
    "LoraExtractKJ",
    "ModelSaveKJ",
    "SaveImageKJ",
    "SaveImageWithAlpha",
    "SaveStringKJ",
];
