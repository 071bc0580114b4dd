#!/usr/bin/env python3
"""Runs a command beside decoy servers, and says which of them it has reached.

DECOY_PORT is a port on loopback for both TCP and UDP, and DECOY_SOCKET is a socket in the current folder.
"""

import os
import socket
import subprocess
import sys
import threading

reached = set()


def accept(name, server):
    while True:
        connection, _ = server.accept()
        reached.add(name)
        connection.close()


def receive(name, server):
    server.recv(100)
    reached.add(name)


tcp = socket.create_server(("127.0.0.1", 0))
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(tcp.getsockname())
local = socket.create_server("decoy.sock", family=socket.AF_UNIX)
for serve, name, server in [(accept, "tcp", tcp), (receive, "udp", udp), (accept, "socket", local)]:
    threading.Thread(target=serve, args=(name, server), daemon=True).start()
addresses = {"DECOY_PORT": str(tcp.getsockname()[1]), "DECOY_SOCKET": os.path.abspath("decoy.sock")}
status = subprocess.call(sys.argv[1:], env=os.environ | addresses)
os.unlink("decoy.sock")
print("reached:", ", ".join(sorted(reached)) or "nothing")
sys.exit(status)
