"""Save a shallow Stable Diffusion 1.5 with random weights, which samples in seconds on a CPU.

Usage, from ComfyUI's folder: python checkpoint.py TARGET.safetensors
"""

import os
import sys

target = sys.argv.pop()
sys.argv.append("--cpu")
sys.path.insert(0, os.getcwd())

import comfy.options

# ComfyUI reads its flags while its modules are imported.
comfy.options.enable_args_parsing()

import safetensors.torch
import torch
from comfy import sd1_clip, supported_models
from comfy.ldm.models import autoencoder

# The widths are those by which ComfyUI knows SD 1.5. It takes the depth from the file.
DENOISER = {
    "model_channels": 320,
    "context_dim": 768,
    "adm_in_channels": None,
    "use_linear_in_transformer": False,
    "use_spatial_transformer": True,
    "use_temporal_attention": False,
    "use_temporal_resblock": False,
    "use_checkpoint": False,
    "legacy": False,
    "dtype": torch.float32,
    "image_size": 32,
    "in_channels": 4,
    "out_channels": 4,
    "channel_mult": [1],
    "num_res_blocks": [1],
    "transformer_depth": [1],
    "transformer_depth_middle": 1,
    "transformer_depth_output": [1, 1],
}
AUTOENCODER = {
    "ch": 128,
    "ch_mult": [1, 2, 4, 4],
    "num_res_blocks": 2,
    "in_channels": 3,
    "out_ch": 3,
    "z_channels": 4,
    "double_z": True,
    "resolution": 256,
    "attn_resolutions": [],
    "dropout": 0.0,
}

model = torch.nn.ModuleDict()
model["model"] = torch.nn.ModuleDict()
model["model"]["diffusion_model"] = supported_models.SD15(DENOISER).get_model({}, device="cpu").diffusion_model
model["first_stage_model"] = autoencoder.AutoencoderKL(embed_dim=4, ddconfig=AUTOENCODER)
model["cond_stage_model"] = torch.nn.ModuleDict()
model["cond_stage_model"]["transformer"] = sd1_clip.SD1ClipModel(device="cpu").clip_l.transformer

generator = torch.Generator().manual_seed(1)
weights = {}
for name, blank in model.state_dict().items():
    is_norm_scale = blank.ndim == 1 and name.endswith("weight")
    values = torch.ones(blank.shape) if is_norm_scale else torch.normal(0, 0.02, blank.shape, generator=generator)
    weights[name] = values.to(torch.float16)
safetensors.torch.save_file(weights, target)
