"""Times comfy-cli's converter: the median of five for each canvas, then the median of those."""

import json
import sys
import time
from pathlib import Path
from statistics import median

from comfy_cli.workflow_to_api import convert_ui_to_api

definitions, canvases = (Path(path).read_text(encoding="utf-8") for path in sys.argv[1:])
classes = json.loads(definitions)


def timed(text):
    started = time.perf_counter()
    convert_ui_to_api(json.loads(text), classes)
    return (time.perf_counter() - started) * 1000


print(median(median(timed(text) for _ in range(5)) for text in canvases.split("\n")))
