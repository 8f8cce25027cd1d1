"""What a worker process does: compile each request that it reads, until its input ends.

A message is a pickle behind its length. Both ends are the same orch, run by the same user.
"""

import gc
import os
import pickle
import struct
import sys
import traceback
from typing import Any, BinaryIO

from orchestrator.compile.compiler import Compiler
from orchestrator.compile.request import CompileRequest, Recipe
from orchestrator.errors import OrchError
from orchestrator.language.codebase import CodePaths
from orchestrator.language.evaluation.queries import Answer, Question

LENGTH = struct.Struct("!Q")


def encode(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def _receive() -> Any:
    header = sys.stdin.buffer.read(LENGTH.size)
    return header and pickle.loads(sys.stdin.buffer.read(*LENGTH.unpack(header)))


def serve() -> None:
    """A message is a recipe, which holds until the next, or a host to compile it for."""
    gc.set_threshold(100_000, 3, 3)
    # What a module's type prints must not end up among the replies.
    replies: BinaryIO = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    compilers: dict[CodePaths, Compiler] = {}

    def ask(question: Question) -> Answer:
        """Only the controller has the inventory, and it gives all hosts the same answer."""
        replies.write(encode(question))
        replies.flush()
        answer: Answer | OrchError = _receive()
        if isinstance(answer, OrchError):
            raise answer
        return answer

    replies.write(encode(None))
    replies.flush()
    while message := _receive():
        if isinstance(message, Recipe):
            recipe = message
            continue
        try:
            if recipe.paths not in compilers:
                compilers[recipe.paths] = Compiler(recipe.paths)
            reply = encode(compilers[recipe.paths].compile(CompileRequest(recipe, message), ask))
        except OrchError as error:
            reply = encode(error)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            reply = encode(RuntimeError(f"{error!r} at {frame.filename}:{frame.lineno}"))
        replies.write(reply)
        replies.flush()
