"""Times Jupyter Server through its REST API and a kernel's WebSocket.

It prints the milliseconds from starting the server to the first result, and the median for `1+1`.
"""

import json
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
import uuid

import websocket


def execute(channel):
    header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "session": "bench", "version": "5.3"}
    content = {"code": "1+1", "silent": False}
    channel.send(json.dumps({"channel": "shell", "header": header, "parent_header": {}, "metadata": {}, "content": content}))
    awaited = {"execute_result", "execute_reply", "idle"}
    while awaited:
        message = json.loads(channel.recv())
        if message["parent_header"].get("msg_id") == header["msg_id"]:
            awaited -= {message["msg_type"], message["content"].get("execution_state")}


with socket.create_server(("127.0.0.1", 0)) as held:
    port = held.getsockname()[1]
token, started = uuid.uuid4().hex, time.perf_counter()
options = ["--ip=127.0.0.1", f"--port={port}", "--allow-root", f"--IdentityProvider.token={token}"]
server = subprocess.Popen([sys.executable, "-m", "jupyter_server", *options], stderr=subprocess.DEVNULL)
try:
    kernel = None
    while kernel is None and server.poll() is None:
        try:
            kernel = json.load(urllib.request.urlopen(f"http://127.0.0.1:{port}/api/kernels?token={token}", b"{}"))
        except OSError:
            time.sleep(0.005)
    channel = websocket.create_connection(f"ws://127.0.0.1:{port}/api/kernels/{kernel['id']}/channels?token={token}")
    execute(channel)
    first, times = time.perf_counter() - started, []
    for _ in range(101):
        started = time.perf_counter()
        execute(channel)
        times.append(time.perf_counter() - started)
    print(first * 1000, statistics.median(times) * 1000)
finally:
    server.terminate()
    server.wait()
