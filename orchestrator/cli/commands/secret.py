"""`orch secret createkeys`, `encrypt` and `decrypt`."""

import os
import sys
from typing import Annotated

import typer

from orchestrator.cli.arguments.options import ProjectOptions, with_options
from orchestrator.cli.output.screen import Line
from orchestrator.errors import InputError

secret_app = typer.Typer(help="Encrypt values for the inventory and for Hiera.")

_Plugin = Annotated[
    str, typer.Option("--plugin", metavar="NAME", help="pkcs7, or a module's plugin for secrets.")
]


@secret_app.command("createkeys")
@with_options
def createkeys(
    options: ProjectOptions,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing pair.")] = False,
    plugin: _Plugin = "pkcs7",
) -> None:
    """Make a key pair, by default in the project's keys folder, and print its files.

    For example: orch secret createkeys
    """
    from orchestrator.cli.console import open_workspace

    console = open_workspace(options)
    made = console.session.secret_createkeys(force=force, plugin=plugin)
    if console.json:
        console.screen.print_json(made)
    elif made is not None:
        console.screen.out.print(*(Line(str(n)) for n in (made if type(made) is list else [made])))


# The parser's own complaint about a stray word would repeat that part of the secret.
@secret_app.command(
    "encrypt", context_settings={"allow_extra_args": True, "ignore_unknown_options": True}
)
@with_options
def encrypt(
    context: typer.Context,
    options: ProjectOptions,
    plaintext: Annotated[
        str | None,
        typer.Argument(metavar="[PLAINTEXT]", help="Better left out: it is then asked for."),
    ] = None,
    plugin: _Plugin = "pkcs7",
) -> None:
    """Encrypt a value from the terminal, stdin or the command line.

    For example: orch secret encrypt < server.key
    """
    from orchestrator.cli.console import open_workspace

    if context.args or (plaintext or "").startswith("-"):
        hint = "Leave the value out, and type it when asked or give it on stdin."
        raise InputError("got an unknown option, or more than one value to encrypt", hint=hint)
    console = open_workspace(options)
    text = _read("Value to encrypt: ") if plaintext is None else plaintext
    ciphertext = console.session.secret_encrypt(text, plugin=plugin)
    if console.json:
        console.screen.print_json(ciphertext)
    else:
        console.screen.out.print(Line(ciphertext))


@secret_app.command("decrypt")
@with_options
def decrypt(
    options: ProjectOptions,
    ciphertext: Annotated[
        str | None, typer.Argument(metavar="[CIPHERTEXT]", help="By default, read from stdin.")
    ] = None,
    plugin: _Plugin = "pkcs7",
) -> None:
    """Print what an encrypted value holds.

    For example: orch secret decrypt 'ENC[PKCS7,MIIB...]'
    """
    from orchestrator.cli.console import open_workspace

    console = open_workspace(options)
    text = _read("Value to decrypt: ") if ciphertext is None else ciphertext
    plaintext, out = console.session.secret_decrypt(text, plugin=plugin), console.screen.out
    if console.json:
        console.screen.print_json(plaintext)
        return
    plaintext += "" if plaintext.endswith("\n") else "\n"
    out.write(out.paint(plaintext) if out.is_terminal else plaintext)


def _read(prompt: str) -> str:
    """A line from the terminal, or all of stdin. A single line loses its newline."""
    from orchestrator.cli.output.prompts import ask_secret

    if os.isatty(0):
        text = ask_secret(prompt)
    else:
        text = sys.stdin.buffer.read().decode(errors="surrogateescape") if sys.stdin else ""
        if text.endswith("\n") and text.count("\n") == 1:
            text = text.removesuffix("\n").removesuffix("\r")
    if not text:
        raise InputError("got no value from the terminal or stdin")
    return text
