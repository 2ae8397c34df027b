"""Nodes that make a real ComfyUI do what only node packs and slow models do."""

import os
import time

import comfy.model_management
import comfy.utils
import folder_paths
from comfy_execution.graph_utils import ExecutionBlocker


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


NODE_CLASS_MAPPINGS = {node.__name__: node for node in (TestSleep, TestSaveGifs, TestBlock)}
