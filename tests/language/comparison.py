"""Getting catalogs from real Puppet, and what is compared of them."""

import json
import subprocess
from pathlib import Path

from tests.lab import require

ORACLE = Path(__file__).parent / "oracle"


def compile_with_puppet(manifests, facts, modulepath, results, hiera=None, library=None):
    """Writes NAME.json, or NAME.error.json, into `results` for each NAME.pp.

    `library` is a folder with another Puppet than the installed one.
    """
    require("root", "puppet", "ruby", "unshare")
    # Puppet gets no network: left alone, its fact gathering probes cloud metadata addresses.
    command = [
        "unshare",
        "-n",
        "ruby",
        *([f"-I{library}"] if library else []),
        ORACLE / "oracle.rb",
        "--facts",
        facts,
        "--out",
        results,
    ]
    command += ["--hiera", hiera] if hiera else []
    command += ["--modulepath", ":".join(map(str, modulepath)), *manifests]
    subprocess.run(command, check=True)


def comparable(catalog):
    resources = [
        {**resource, "tags": sorted(resource["tags"]), "file": None, "line": None}
        for resource in catalog["resources"]
    ]
    return {
        # As text, because in Python 1, 1.0 and True are equal.
        "resources": [json.dumps(resource, sort_keys=True) for resource in resources],
        "edges": sorted((edge["source"], edge["target"]) for edge in catalog["edges"]),
        "classes": catalog["classes"],
        "tags": sorted(catalog["tags"]),
    }
