"""Loaded into the installed command, to hold it still at one chosen moment of its work.

A moment is the nth time that one function of the product is about to change a file, start a
process, take a lock, connect, or write to the journal. So it does not depend on the machine's load,
and none falls in Python's start-up. With no moment chosen, each is logged.
"""

import os
import sqlite3
import sys
import time
from collections import Counter

PACKAGES = ("coordinator.", "subagents.", "lsp.", "shippies.")
PLUMBING = ("shippies.git", "shippies.tree", "coordinator.journal", "coordinator.journal.database")
CHANGES = ("rename", "remove", "mkdir", "rmdir", "chmod", "utime", "fork")
EVENTS = {*(f"os.{name}" for name in CHANGES), "subprocess.Popen", "fcntl.flock", "socket.connect"}

del os.environ["PYTHONPATH"]  # Its children are not held.
folder, chosen, nth = os.environ.pop("FAULT_MOMENT").split("\n")
log = os.open(f"{folder}/passed", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
seen = Counter()


def place():
    frame = sys._getframe()
    while frame := frame.f_back:
        module = frame.f_globals.get("__name__", "")
        if module.startswith("importlib"):
            break
        if module.startswith(PACKAGES) and module not in PLUMBING:
            return f"{module}:{frame.f_code.co_name}"
    return None


def arrive():
    if not (here := place()):
        return
    seen[here] += 1
    if not chosen:
        os.write(log, f"{here}\n".encode())
    elif here == chosen and seen[here] == int(nth):
        os.write(log, b"held")
        while not os.path.exists(f"{folder}/go"):
            time.sleep(0.01)


def audit(event, arguments):
    if event in EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        arrive()


def connect(*arguments, real=sqlite3.connect, **options):
    connection = real(*arguments, **options)
    connection.set_trace_callback(lambda sql: sql.startswith("SELECT") or arrive())
    return connection


sqlite3.connect = connect
sys.addaudithook(audit)
