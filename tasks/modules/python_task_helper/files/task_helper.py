"""What tasks written for Bolt's Python helper import. It runs on Python 2.7 too."""

import json
import sys
import traceback


class TaskError(Exception):
    def __init__(self, msg, kind, details=None, issue_code=None):
        # type: (str, str, dict[str, object] | None, str | None) -> None
        Exception.__init__(self, msg)
        self.kind, self.details, self.issue_code = kind, details or {}, issue_code

    def to_hash(self):
        # type: () -> dict[str, object]
        error = {"msg": str(self), "kind": self.kind, "details": self.details}
        if self.issue_code:
            error["issue_code"] = self.issue_code
        return {"_error": error}


class TaskHelper(object):  # noqa: UP004
    """Subclass it with a `task` method, and call `run`."""

    debug_statements = ()  # type: tuple[object, ...]

    def debug(self, statement):
        # type: (object) -> None
        self.debug_statements += (statement,)

    def task(self, args):
        # type: (dict[str, object]) -> object
        raise NotImplementedError("the task defines no method 'task'")

    def run(self):
        # type: () -> None
        try:
            sys.stdout.write(json.dumps(self.task(json.load(sys.stdin))) + "\n")
            return
        except TaskError as error:
            failure = error
        except Exception as error:
            details = {
                "class": type(error).__name__,
                "backtrace": traceback.format_tb(sys.exc_info()[2]),
                "debug": self.debug_statements,
            }  # type: dict[str, object]
            failure = TaskError(str(error), "python.task.helper/exception", details, "EXCEPTION")
        json.dump(failure.to_hash(), sys.stdout, default=str)
        sys.exit(1)
