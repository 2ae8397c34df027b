//! The built-in workflows. Their node ids are public: the description of `comfyui_run` lists them.

use comfyui_graph::{Definitions, Plan, Problem, Prompt, nearest};

#[derive(Clone, Copy)]
pub enum Template {
    Txt2img,
    Img2img,
    Video,
}

/// A loader's input, and how to tell from a file's name that it can stand in for the default.
struct Model {
    node: &'static str,
    input: &'static str,
    what: &'static str,
    needs: &'static [&'static str],
    excludes: &'static [&'static str],
}

const CHECKPOINT: &[Model] = &[Model {
    node: "4",
    input: "ckpt_name",
    what: "an image checkpoint",
    needs: &[],
    excludes: &["audio", "video", "svd", "ltx", "acestep", "3d", "refiner"],
}];

const WAN: &[Model] = &[
    Model {
        node: "10",
        input: "unet_name",
        what: "a Wan 2.1 text-to-video model",
        needs: &["wan21", "t2v"],
        excludes: &[],
    },
    Model {
        node: "11",
        input: "clip_name",
        what: "a UMT5-XXL text encoder",
        needs: &["umt5", "xxl"],
        excludes: &[],
    },
    Model {
        node: "12",
        input: "vae_name",
        what: "the Wan 2.1 VAE",
        needs: &["wan21", "vae"],
        excludes: &[],
    },
];

impl Template {
    pub const ALL: [Self; 3] = [Self::Txt2img, Self::Img2img, Self::Video];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|template| template.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.parts().0
    }

    /// Its prompt, with this seed.
    pub fn prompt(self, seed: u32) -> Prompt {
        let mut prompt: Prompt =
            serde_json::from_str(self.parts().1).expect("a test reads each template");
        let seeds = prompt.nodes.values_mut().filter_map(|node| node.inputs.get_mut("seed"));
        seeds.for_each(|value| *value = seed.into());
        prompt
    }

    /// Where a default model is missing, takes the only fitting one and notes that. A model that
    /// the caller named is never replaced.
    pub fn fit_models(self, plan: &mut Plan, definitions: &Definitions) -> Vec<Problem> {
        let mut problems = Vec::new();
        for Model { node: id, input, what, needs, excludes } in self.parts().2 {
            let node = &mut plan.prompt.nodes[*id];
            let declared = definitions
                .get(&node.class_type)
                .and_then(|it| it.inputs.iter().find(|it| it.name == *input));
            let Some(declared) = declared else { continue };
            let installed: Vec<_> = declared.option_names().collect();
            let default = node.inputs[*input].as_str().unwrap_or_default().to_owned();
            if plan.given.contains(&(id.to_string(), input.to_string()))
                || installed.contains(&default)
            {
                continue;
            }
            let mut fitting: Vec<_> =
                installed.iter().filter(|name| file_name(name) == default).collect();
            if fitting.is_empty() {
                fitting.extend(installed.iter().filter(|name| {
                    let name = file_name(name).to_lowercase().replace(['_', '-', '.'], "");
                    needs.iter().all(|it| name.contains(it))
                        && !excludes.iter().any(|it| name.contains(it))
                }));
            }
            let message = match fitting.as_slice() {
                [only] => {
                    plan.warnings.push(Problem::new(
                        id,
                        node,
                        input,
                        format!("{default} is not installed, so it uses {only}"),
                    ));
                    node.inputs[*input] = only.as_str().into();
                    continue;
                }
                [] => format!(
                    "{default} is not installed. Install {what}; the server has {}",
                    nearest(&default, &installed)
                ),
                several => format!(
                    "{default} is not installed. Set this input to one of {}",
                    nearest(&default, several)
                ),
            };
            problems.push(Problem::new(id, node, input, message));
        }
        problems
    }

    fn parts(self) -> (&'static str, &'static str, &'static [Model]) {
        match self {
            Self::Txt2img => ("txt2img", include_str!("txt2img.json"), CHECKPOINT),
            Self::Img2img => ("img2img", include_str!("img2img.json"), CHECKPOINT),
            Self::Video => ("video", include_str!("video.json"), WAN),
        }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use comfyui_graph::Class;
    use serde_json::json;

    use super::*;

    /// The model that txt2img ends up with, or the problem.
    fn fit(installed: &[&str]) -> String {
        let class = Class::from_value(json!({"input": {"required": {"ckpt_name": [installed]}}}));
        let definitions = [("CheckpointLoaderSimple".into(), class.into())].into_iter().collect();
        let mut plan = Plan { prompt: Template::Txt2img.prompt(1), ..Plan::default() };
        match Template::Txt2img.fit_models(&mut plan, &definitions).pop() {
            Some(problem) => problem.message,
            None => plan.prompt.nodes["4"].inputs["ckpt_name"].as_str().unwrap().into(),
        }
    }

    #[test]
    fn only_a_sole_fitting_model_stands_in() {
        assert_eq!(fit(&["stable-audio.safetensors", "a.ckpt"]), "a.ckpt");
        assert_eq!(
            fit(&["a.ckpt", r"XL\sd_xl_base_1.0.safetensors"]),
            r"XL\sd_xl_base_1.0.safetensors"
        );
        assert!(fit(&["a.ckpt", "b.ckpt"]).ends_with("one of a.ckpt, b.ckpt"));
        assert!(fit(&[]).ends_with("Install an image checkpoint; the server has none"));
    }

    #[test]
    fn each_template_has_the_loaders_that_it_names() {
        for template in Template::ALL {
            let prompt = template.prompt(1);
            assert!(
                template
                    .parts()
                    .2
                    .iter()
                    .all(|it| prompt.nodes[it.node].inputs[it.input].is_string())
            );
        }
    }
}
