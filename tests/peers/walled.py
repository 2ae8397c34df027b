"""Runs CodeBuddy in a network of its own, where only the model in its models.json answers."""

import ctypes
import fcntl
import os
import re
import socket
import struct
import sys
import threading
from contextlib import suppress
from pathlib import Path

NEW_USER_AND_NETWORK = 0x50000000
SET_FLAGS, UP = 0x8914, 1


def enter_own_network():
    maps = {"setgroups": "deny", "uid_map": f"{os.getuid()} {os.getuid()} 1", "gid_map": f"{os.getgid()} {os.getgid()} 1"}
    if sys.platform != "linux" or ctypes.CDLL(None).unshare(NEW_USER_AND_NETWORK) != 0:
        return False
    for name, text in maps.items():
        Path("/proc/self", name).write_text(text)
    fcntl.ioctl(socket.socket(), SET_FLAGS, struct.pack("16sH14x", b"lo", UP))
    return True


def pour(source, sink):
    with suppress(OSError):
        while piece := source.recv(65536):
            sink.sendall(piece)
        sink.shutdown(socket.SHUT_WR)


def relay(listener):
    while True:
        ends = listener.accept()[0], socket.create_connection(address)
        for source, sink in (ends, ends[::-1]):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=pour, args=(source, sink), daemon=True).start()


address = "127.0.0.1", int(re.search(r"127\.0\.0\.1:(\d+)", (Path.home() / ".codebuddy/models.json").read_text())[1])
outside, inside = socket.socketpair()
child = os.fork()
if child == 0:
    if enter_own_network():
        listener = socket.create_server(address)
        socket.send_fds(inside, [b"."], [listener.fileno()])
    os.execv(sys.argv[1], sys.argv[1:])
inside.close()
for descriptor in socket.recv_fds(outside, 1, 1)[1]:
    threading.Thread(target=relay, args=(socket.socket(fileno=descriptor),), daemon=True).start()
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
