//! What the editor does for single classes of ComfyUI's own.

use serde_json::{Value, json};

use super::model::{Node, Widget};
use crate::Input;

/// The editor fills in `%date:…%` and `%Node.widget%` in the `filename_prefix` of these.
const SAVERS: &[&str] = &[
    "CLIPSave",
    "LoraSave",
    "ModelSave",
    "Save3DAdvanced",
    "SaveAnimatedPNG",
    "SaveAnimatedWEBP",
    "SaveAudio",
    "SaveAudioAdvanced",
    "SaveAudioMP3",
    "SaveAudioOpus",
    "SaveGLB",
    "SaveGaussianSplat",
    "SaveImage",
    "SaveImageAdvanced",
    "SaveLatent",
    "SavePointCloud",
    "SaveSVGNode",
    "SaveVideo",
    "SaveWEBM",
    "VAESave",
];

pub fn fills_file_names(class_type: &str) -> bool {
    SAVERS.contains(&class_type)
}

/// The value of a widget that only the editor has, for `%Node.widget%`.
pub fn editors_value(node: &Node, name: &str) -> Option<Value> {
    // A control whose definition gives its default is named after that default.
    let control = node.widgets.windows(2).find(|pair| {
        pair[0]
            .input
            .is_some_and(|it| it.config.get("control_after_generate").is_some_and(|it| it == name))
    });
    match (node.class_type.as_ref(), name) {
        ("Note" | "MarkdownNote", "text") => Some(node.saved.widgets_values.value()[0].clone()),
        ("PrimitiveNode", "control_after_generate") => {
            node.saved.widgets_values.value().get(1).cloned()
        }
        ("PreviewAny" | "SaveText", "preview_mode") => Some(false.into()),
        ("PreviewAny" | "SaveText", "preview_text") => Some("".into()),
        (class, "audioUI") if class.contains("Audio") => Some("".into()),
        (_, "upload")
            if node.widgets.iter().any(|it| it.input.is_some_and(|it| it.upload().is_some())) =>
        {
            Some("image".into())
        }
        _ => control?[1].value.clone(),
    }
}

/// Whether the editor captures this input in the browser for each run: a 3D view, a camera or a microphone.
pub fn is_captured_live(input: &Input) -> bool {
    matches!(input.kind.as_str(), "WEBCAM" | "AUDIO_RECORD")
        || input.kind == "LOAD_3D" && input.name == "image"
}

/// What a 3D viewport sends: the camera that the file keeps, or that of a new viewport.
fn viewport_state(node: &Node) -> Value {
    let saved = node.saved.property("Camera Config");
    let mut camera = json!({
        "position": {"x": 10, "y": 10, "z": 10.000000000000002}, "target": {"x": 0, "y": 0, "z": 0},
        "quaternion": {"x": -0.2798481423331213, "y": 0.3647051996310008, "z": 0.11591689595929511, "w": 0.8804762392171493},
        "zoom": 1, "cameraType": "perspective", "fov": 35, "aspect": null, "near": 0.01, "far": 10000,
        "frustum": {"left": -5, "right": 5, "top": 5, "bottom": -5},
    });
    let chosen = ["cameraType", "fov"].into_iter().filter_map(|key| Some((key, saved.get(key)?)));
    let moved =
        saved["state"].as_object().into_iter().flatten().map(|(key, it)| (key.as_str(), it));
    chosen.chain(moved).for_each(|(key, value)| camera[key] = value.clone());
    let mut state = json!({"camera_info": camera, "model_3d_info": []});
    if node.class_type != "Load3DAdvanced" {
        ["image", "mask", "normal", "recording"].into_iter().for_each(|key| state[key] = "".into());
    }
    state
}

pub fn adjust(node: &mut Node) {
    if let Some(at) = node.widgets.iter().position(|it| it.name == "viewport_state") {
        node.widgets[at].value = Some(viewport_state(node));
    }
    match node.class_type.as_ref() {
        "KSampler" | "KSamplerAdvanced" => {
            // The samplers had this prefix in the first versions.
            if let Some(Widget { value: Some(Value::String(name)), .. }) =
                node.widget_mut("sampler_name")
                && let Some(plain) = name.strip_prefix("sample_")
            {
                *name = plain.into();
            }
        }
        "CustomCombo" => {
            // It saves its choice, an index that is not trusted, and then its options.
            let saved: Vec<Value> = node.saved.widgets_values.parse().unwrap_or_default();
            let options = saved
                .get(2..)
                .filter(|options| !options.is_empty())
                .map_or(vec!["".into()], <[_]>::to_vec);
            let index = options.iter().position(|option| Some(option) == node.first_value());
            let widget = |name: String, value| Widget {
                name: name.into(),
                value: Some(value),
                ..Widget::default()
            };
            node.widgets.push(widget("index".into(), index.map_or((-1).into(), Value::from)));
            node.widgets.extend(
                options
                    .into_iter()
                    .zip(1..)
                    .map(|(option, number)| widget(format!("option{number}"), option)),
            );
        }
        _ => {}
    }
}
