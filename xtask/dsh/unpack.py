"""Unpacks DSH's single executable, whose own copy of the page does not load, into a Node tree."""

import json
import mmap
import sys
from pathlib import Path


def asset(executable, name):
    """Each is stored as the length of its name, the name, its size and its bytes."""
    head = len(name).to_bytes(8, "little") + name
    start = executable.rfind(head) + len(head) + 8
    return memoryview(executable)[start : start + int.from_bytes(executable[start - 8 : start], "little")]


package, tree = map(Path, sys.argv[1:])
program = max((package / "deepseek_harness_runtime/runtime").iterdir(), key=lambda it: it.stat().st_size)
with program.open("rb") as file:
    executable = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
archive, manifest = asset(executable, b"__pkg_archive__"), json.loads(bytes(asset(executable, b"__pkg_manifest__")))
root = Path(manifest["entrypoint"].removeprefix("/snapshot")).parent
for path, (offset, length) in manifest["offsets"].items():
    path = Path(path.removeprefix("/snapshot"))
    if path.is_relative_to(root):
        target = tree / path.relative_to(root)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(archive[offset : offset + length])

scope = tree / "node_modules/@deepseek-ai/dsh/node_modules/@deepseek-ai"
picker = "dsh-host-directory-picker"
(scope / picker).symlink_to(f"{picker}-browse/node_modules/@deepseek-ai/{picker}")
