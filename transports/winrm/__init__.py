"""Windows' remote shell: WS-Management over HTTP or HTTPS.

pywinrm supplies the envelopes, but its blocking HTTP layer is not used. That layer cannot be
interrupted during a long poll, reconnects behind the back of a session key, accepts unsealed
replies and reads bodies of any size. Here a login and its socket are one object, on trio.
"""
