#!/usr/bin/python3 -IS
"""Stands in for choco.exe 2, as its manual describes it, on the file packages.json beside it."""

import json
import sys
from pathlib import Path

FILE = Path(__file__).with_name("packages.json")
state = json.loads(FILE.read_text())
installed, pins, feed = state["installed"], state["pins"], state["feed"]
verb, *words = sys.argv[1:]
name, code = words[0].lower(), 0

if verb == "list":
    print("".join(f"{each.title()}|{version}\r\n" for each, version in installed.items()))
elif verb == "search":
    print("".join(f"{name}|{version}\r\n" for version in feed.get(name, ())))
elif (verb, name) == ("pin", "list"):
    print("".join(f"{each}|{installed[each]}\r\n" for each in pins))
elif verb == "pin":
    (pins.append if name == "add" else pins.remove)(words[-1])
elif "--noop" in words:
    print(f"{name}|{installed[name]}|{feed[name][-1]}|{str(name in pins).lower()}\r")
elif name in pins or name not in feed or not {"-y", "-fy"} & set(words):
    print(f"{name} is pinned." if name in pins else "The package was not found.")
    code = 1
elif verb == "uninstall":
    del installed[name]
elif name != "liar":
    installed[name] = (
        words[words.index("--version") + 1] if "--version" in words else feed[name][-1]
    )
    state["arguments"][name] = words
    code = 1 if name == "broken" else 0
FILE.write_text(json.dumps(state))
sys.exit(code)
