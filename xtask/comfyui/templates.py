"""Serves the installed templates. ComfyUI serves none while their sample media is not installed."""

import importlib.resources

from server import PromptServer

PromptServer.instance.app.router.add_static(
    "/templates", str(importlib.resources.files("comfyui_workflow_templates_json") / "templates")
)

NODE_CLASS_MAPPINGS: dict[str, type] = {}
