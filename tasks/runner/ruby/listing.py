"""The `resources` request."""

from typing import Any, Dict

from ..channel import Channel
from ..errors import Failure
from .helper import Helper


def list_resources(request: Dict[str, Any], helper: Helper, channel: Channel) -> None:
    helper.use(request["ruby"])
    helper.start()
    reply = helper.ask({"op": "resources", "wanted": request["wanted"]})
    if "error" in reply:
        raise Failure(reply["error"])
    channel.send({"event": "resources", "resources": reply["resources"]})
