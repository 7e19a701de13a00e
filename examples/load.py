#!/usr/bin/env python3
"""Loads the CUDA runtime that belongs to this interpreter, with nothing but the command."""
import ctypes
import json
import subprocess
import sys


def load(name: str) -> ctypes.CDLL:
    done = subprocess.run(["cudaq", "where", "--json", "--deps", "--python", sys.executable, name],
                          stdout=subprocess.PIPE)
    items = json.loads(done.stdout)["items"]
    if done.returncode:
        raise ImportError(next(item["hint"] for item in items
                               if not item["path"] and not item["optional"]))
    return [ctypes.CDLL(item["path"], ctypes.RTLD_GLOBAL) for item in items if item["path"]][-1]


version = ctypes.c_int()
if status := load("cudart").cudaRuntimeGetVersion(ctypes.byref(version)):
    sys.exit(f"cudaRuntimeGetVersion failed with error {status}")
print(f"CUDA {version.value // 1000}.{version.value % 1000 // 10}")
