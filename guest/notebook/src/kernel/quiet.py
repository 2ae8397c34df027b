"""What the plugin asks a Python kernel. It runs in a namespace of its own, and so leaves no name behind."""

import os
import reprlib
import sys
from itertools import islice

from IPython import get_ipython

shell = get_ipython()


def prepare():
    for stream in (sys.stdout, sys.stderr):
        stream.flush_interval = 0.02


def enter(folder):
    os.chdir(folder)
    shell.user_ns["_dh"][:] = [folder]


def describe(name, value, length):
    short = reprlib.Repr()
    short.maxstring = short.maxother = short.maxlong = length
    short.maxlist = short.maxtuple = short.maxdict = short.maxset = 50
    return {"name": name, "type": type(value).__name__, "repr": short.repr(value)[:length]}


def variables():
    hidden = shell.user_ns_hidden
    own = (it for it in list(shell.user_ns.items()) if it[0][:1] != "_" and hidden.get(it[0], hidden) is not it[1])
    return [describe(name, value, 200) for name, value in islice(own, 1000)]


def inspect(name):
    if name not in shell.user_ns:
        return {"found": False, "name": name}
    value = shell.user_ns[name]
    found = {"found": True, **describe(name, value, 500)}
    details = {
        "len": lambda: len(value),
        "shape": lambda: [int(it) for it in value.shape],
        "dtype": lambda: str(value.dtype),
        "columns": lambda: [str(it) for it in islice(value.columns, 200)],
    }
    for key, read in details.items():
        try:
            found[key] = read()
        except Exception:
            pass
    return found
