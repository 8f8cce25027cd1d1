"""`python -m tests.lab`: start a lab by hand, to try orch on it."""

import argparse
import contextlib
import shlex
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import yaml

from tests.lab import Lab, LabError, cache, images
from tests.lab.parts import why_missing
from tests.lab.systems import SYSTEMS
from tests.lab.windows.prefix import POWERSHELL, prefix


def prepare():
    """Fill the cache now, so that no test spends its time limit on a download."""
    downloads = [
        (["systemd"], "a Debian image with systemd", cache.systemd_image),
        (["apt-get"], "public Puppet modules", cache.puppet_modules),
        (["hosts", "micromamba"], "Python 3.6", lambda: cache.python("3.6")),
        (["hosts", "micromamba"], "the newest Python", lambda: cache.python("newest")),
        (["puppet"], "the portable Ruby runtime", cache.portable_runtime),
        (["wine"], "Wine with PowerShell", prefix),
        (
            ["micromamba"],
            "PowerShell for Linux",
            lambda: cache.conda_package(POWERSHELL, "linux-64"),
        ),
    ]

    def fill(parts, what, fetch):
        if reason := next(filter(None, map(why_missing, parts)), None):
            print(f"lab: without {what}: {reason}")
        else:
            print(f"lab: preparing {what}", flush=True)
            fetch()

    # The image takes as long as the rest, which go in turn because they share micromamba's cache.
    with ThreadPoolExecutor(1) as aside:
        image = aside.submit(fill, *downloads[0])
        for download in downloads[1:]:
            fill(*download)
        image.result()


def prepare_newer():
    """The images that only slow tests use."""
    if reason := why_missing("systemd"):
        print(f"lab: without newer Debian images: {reason}")
        return
    print(f"lab: preparing images of Debian {' and '.join(images.RECIPES)}", flush=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(images.image, images.RECIPES))


def serve(options):
    parts = ["hosts", "rpm", *(["systemd"] if options.systemd else [])]
    parts += ["wine"] if options.windows else []
    for reason in filter(None, map(why_missing, parts)):
        raise LabError(reason)
    with Lab() as lab, contextlib.suppress(KeyboardInterrupt):
        names = [f"web{number}" for number in range(1, options.hosts + 1)]
        if options.systemd:
            hosts = [lab.systemd_host(name, os=options.os) for name in names]
        else:
            hosts = lab.hosts(names, os=options.os)
        repo = lab.rpm_repo()
        repo.add("hello", "1.0", "2.0", files={"/usr/bin/hello": "#!/bin/sh\necho hello\n"})
        for host in hosts:
            repo.enable(host)
        ssh_config = lab.folder / "ssh_config"
        ssh_config.write_text(lab.ssh_config(hosts))
        hosts += [lab.windows_host(f"win{number + 1}") for number in range(options.windows)]
        inventory = lab.folder / "inventory.yaml"
        # The hosts' keys are new each time, and do not belong in the user's known_hosts.
        inventory.write_text(yaml.safe_dump(lab.inventory(hosts, {"host-key-check": False})))
        where = f"-i {shlex.quote(str(inventory))} -t 'web*'"
        print(
            f"{len(hosts)} hosts are up, and {repo.url} serves the RPM `hello`. Try:\n\n"
            f"  orch command hostname {where}\n"
            f"""  orch run -e 'package {{ "hello": ensure => latest }}' {where}\n"""
            f"  ssh -F {shlex.quote(str(ssh_config))} web1\n\n"
            "Ctrl-C ends the lab.",
            flush=True,
        )
        signal.pause()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.lab", description="Start lab hosts.")
    parser.add_argument("--hosts", type=int, default=3, metavar="N", help="how many (default: 3)")
    parser.add_argument("--os", choices=SYSTEMS, default="rocky9", help="what they pose as")
    parser.add_argument("--systemd", action="store_true", help="boot systemd in each")
    parser.add_argument("--windows", type=int, default=0, metavar="N", help="add win1 to winN")
    parser.add_argument("--prepare", action="store_true", help="only fill the download cache")
    parser.add_argument("--prepare-newer", action="store_true", help="only build the newer images")
    options = parser.parse_args()
    try:
        if options.prepare:
            prepare()
        elif options.prepare_newer:
            prepare_newer()
        else:
            serve(options)
    except LabError as error:
        sys.exit(f"lab: {error}")


if __name__ == "__main__":
    main()
