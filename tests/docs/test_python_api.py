"""The examples of the Python API's page run as they are written."""

import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/python-api.md"


def test_the_examples_run(orch, hosts):
    orch.use(*hosts(2))
    shown = [
        subprocess.check_output(
            [sys.executable, "-c", code], env=orch.env, cwd=orch.project, text=True
        )
        for code in re.findall(r"(?s)```python\n(.*?)```", PAGE.read_text())
    ]
    assert shown == [
        "web1 web1\nweb2 web2\n2 would change\n",
        "['Debian', 'Debian']\n",
        "web1 | ready\nweb1: succeeded\n",
    ]
