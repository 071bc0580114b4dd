#!/usr/bin/env python3
"""Runs a command as on a system that lacks some features: without.py FEATURE,FEATURE COMMAND...

The features are `namespaces`, `landlock`, `seccomp`, and `root`, which is the right to mount.
"""

import ctypes
import errno
import os
import platform
import struct
import sys

SYSTEM_CALLS = {
    "x86_64": {"namespaces": 272, "landlock": 444, "seccomp": 317},
    "aarch64": {"namespaces": 97, "landlock": 444, "seccomp": 277},
}[platform.machine()]
PR_SET_SECCOMP, PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER, CAP_SYS_ADMIN = 22, 24, 38, 2, 21
LOAD_NUMBER, JUMP_IF_EQUAL, RETURN, FAIL, ALLOW = 0x20, 0x15, 0x06, 0x50000, 0x7FFF0000


def prctl(*arguments):
    return ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, [*arguments, 0, 0, 0][:5]))


features = sys.argv[1].split(",")
if "root" in features:
    features.remove("root")
    # This fails for an ordinary user, who has nothing to lose.
    prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN)
steps = [(LOAD_NUMBER, 0, 0, 0)]
for feature in features:
    steps += [(JUMP_IF_EQUAL, 0, 1, SYSTEM_CALLS[feature]), (RETURN, 0, 0, FAIL | errno.ENOSYS)]
steps.append((RETURN, 0, 0, ALLOW))
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
assert prctl(PR_SET_NO_NEW_PRIVS, 1) == 0
assert prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program)) == 0
os.execvp(sys.argv[2], sys.argv[2:])
