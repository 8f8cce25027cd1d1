"""The `ruby_facts` request."""

import contextlib
from typing import Any, Dict

from ..channel import Channel
from ..errors import Failure
from .agent_settings import read_settings
from .helper import Helper
from .installed import find_installed


def resolve(request: Dict[str, Any], helper: Helper, channel: Channel) -> None:
    names = request["names"]
    if not names:
        # Ruby may yet prove needless, so a failure waits for the request that needs it.
        with contextlib.suppress(Failure, OSError):
            helper.use(request["ruby"])
            helper.launch()
        channel.send({"event": "ruby_facts", "facts": {}})
        return
    listed = ", ".join(name for name in names if name != "*") or "all facts"
    try:
        helper.use(request["ruby"])
        helper.start()
        agent = find_installed()
        settings = read_settings(agent) if agent else None
        reply = helper.ask({"op": "facts", "names": names, "agent_settings": settings})
    except Failure as error:
        raise Failure(f"Cannot resolve {listed}, which modules define in Ruby: {error}") from None
    for message in reply["warnings"]:
        channel.send({"event": "warning", "message": message}, urgent=False)
    answer = {"facts": reply["facts"], "unavailable": reply["unavailable"]}
    channel.send({"event": "ruby_facts", **answer})
