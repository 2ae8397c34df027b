"""Nodes that make a real ComfyUI do what only node packs and slow models do."""

import colorsys
import os
import time



import comfy.model_management
import comfy.utils
import folder_paths
import numpy
import torch

from comfy_execution.graph_utils import ExecutionBlocker
from server import PromptServer



class TestSleep:
    """Passes a picture on after some time, with progress, and can be interrupted."""

    RETURN_TYPES = ("IMAGE",)
    FUNCTION = "run"

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {"image": ("IMAGE",), "seconds": ("FLOAT", {"min": 0, "max": 600})}}

    def run(self, image, seconds):
        steps = int(seconds * 20) + 1
        bar = comfy.utils.ProgressBar(steps)
        for _ in range(steps):
            comfy.model_management.throw_exception_if_processing_interrupted()
            time.sleep(seconds / steps)
            bar.update(1)
        return (image,)


class TestSaveGifs:
    """Lists a file under `gifs`, as VideoHelperSuite does."""

    RETURN_TYPES = ()
    FUNCTION = "run"
    OUTPUT_NODE = True

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {"name": ("STRING",), "size": ("INT", {"max": 2**31})}}

    def run(self, name, size):
        with open(os.path.join(folder_paths.get_output_directory(), name), "wb") as file:
            file.write((bytes(range(256)) * (size // 256 + 1))[:size])
        return {"ui": {"gifs": [{"filename": name, "subfolder": "", "type": "output", "format": "video/h264-mp4"}]}}


class TestBlock:
    """Blocks what follows it. It always runs again, which puts NaN into saved metadata."""

    RETURN_TYPES = ("IMAGE",)
    FUNCTION = "run"

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {"image": ("IMAGE",), "block": ("BOOLEAN",)}}

    @classmethod
    def IS_CHANGED(cls, **_):
        return float("nan")

    def run(self, image, block):
        return (ExecutionBlocker("switched off") if block else image,)


class TestHills:
    """Draws hills from a seed, so that screenshots show something other than noise."""

    RETURN_TYPES = ("IMAGE",)
    FUNCTION = "run"

    @classmethod
    def INPUT_TYPES(cls):
        side = ("INT", {"min": 16, "max": 2048})
        seed = ("INT", {"min": 0, "max": 2**64 - 1})
        return {"required": {"prompt": ("STRING", {"multiline": True}), "seed": seed, "width": side, "height": side}}

    def run(self, prompt, seed, width, height):
        random = numpy.random.default_rng(seed)
        x, y = numpy.meshgrid(numpy.arange(width) / height, numpy.arange(height) / height)
        hue = random.random()
        shades = ((0, 0.62), (0.12, 0.86), (-0.06, 0.16))
        high, low, near = (numpy.array(colorsys.hls_to_rgb(hue + turn, light, 0.55)) for turn, light in shades)

        def cover(picture, colour, share):
            return picture + (colour - picture) * share.clip(0, 1)[..., None]

        sun = 0.08 - numpy.hypot(x - random.uniform(0.2, 0.8), y - random.uniform(0.2, 0.4))
        picture = cover(cover(high, low, y * 2), numpy.array([1, 0.98, 0.9]), sun * height)
        for depth in range(1, 6):
            waves = sum(numpy.sin(x * 2.3**n * random.uniform(2, 5) + random.uniform(0, 7)) / 2.6**n for n in range(4))
            ridge = 0.36 + depth * 0.1 + waves * 0.045
            picture = cover(picture, low + (near - low) * depth / 5, (y - ridge) * height)
        return (torch.from_numpy(picture).float()[None],)


class TestLedger:
    """Passes a picture on, or fails. The file `ledger` notes each time that its job arrives."""

    RETURN_TYPES = ("IMAGE",)
    FUNCTION = "run"

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {"image": ("IMAGE",), "tag": ("STRING",), "fail": ("BOOLEAN",)}}

    def run(self, image, tag, fail):
        if fail:
            raise ValueError(f"{tag} was meant to fail")
        return (image,)


def note_arrival(request):
    for node in request.get("prompt", {}).values():
        if node.get("class_type") == "TestLedger":
            with open(os.path.join(folder_paths.base_path, "ledger"), "a") as ledger:
                ledger.write(f"{node['inputs']['tag']} {request['prompt_id']}\n")
    return request


PromptServer.instance.add_on_prompt_handler(note_arrival)
NODE_CLASS_MAPPINGS = {node.__name__: node for node in (TestSleep, TestSaveGifs, TestBlock, TestHills, TestLedger)}
