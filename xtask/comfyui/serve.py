"""Run ComfyUI's server until standard input closes, so that it never outlives its starter.

Usage, from ComfyUI's folder: python serve.py [ComfyUI's flags]
"""

import os
import runpy
import sys
import threading


def leave_with_starter() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


threading.Thread(target=leave_with_starter, daemon=True).start()
sys.path.insert(0, os.getcwd())
sys.argv[0] = "main.py"
runpy.run_path(os.path.abspath("main.py"), run_name="__main__")
