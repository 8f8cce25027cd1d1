"""Facts for many hosts of one system, which differ as those of real machines do."""

import json

from tests.language.comparison import ORACLE


def host_facts(system, number, name=None):
    """`name` is for hosts that all have the same one, as the clones of an image do."""
    text = (ORACLE / f"facts/{system}.json").read_text()
    network = json.loads(text)["networking"]
    text = text.replace(network["hostname"], name or f"web{number}")
    text = text.replace(f'"{network["ip"]}"', f'"10.7.{number // 250}.{number % 250 + 2}"')
    text = text.replace(network["mac"], f"52:54:00:00:{number // 256:02x}:{number % 256:02x}")
    facts = json.loads(text)
    memory = facts["memory"]["system"]
    memory["total_bytes"] += 4096 * number
    memory["available_bytes"] = memory["total_bytes"] // 2 - 8192 * number
    facts["memorysize_mb"] = memory["total_bytes"] / 2**20
    facts["uptime_seconds"] = 86_400 + 977 * number
    facts["system_uptime"] = {"seconds": facts["uptime_seconds"], "days": 1 + number // 88}
    return facts
