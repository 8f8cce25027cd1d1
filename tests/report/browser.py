"""Chromium, driven through the few WebDriver calls that the tests need."""

import base64
import contextlib
import os
import re
import shutil
import subprocess

import requests

TAB, ENTER, ESCAPE, LEFT = "\ue004", "\ue007", "\ue00c", "\ue012"
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
    *("--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, http, url):
        self._http, self._url = http, url

    def call(self, path, **body):
        answer = self._http.post(f"{self._url}/{path}", json=body, timeout=120)
        assert answer.ok, answer.text
        return answer.json()["value"]

    def open(self, page, width=1280, height=900, scheme="light"):
        self.call("url", url="about:blank")
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self._devtools("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self._devtools("Emulation.setEmulatedMedia", features=features)
        self.call("url", url=page.as_uri())

    def value(self, expression):
        """Once the events that are due have been handled."""
        script = f"requestAnimationFrame(() => setTimeout(() => arguments[0]({expression})))"
        return self.call("execute/async", script=script, args=[])

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def click(self, selector):
        (element,) = self.call("element", using="css selector", value=selector).values()
        self.call(f"element/{element}/click")

    def press(self, keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.call("actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def complaints(self):
        """Errors in scripts, and whatever the content security policy has refused."""
        return [entry["message"] for entry in self.call("se/log", type="browser")]

    def screenshot(self):
        return base64.b64decode(self._devtools("Page.captureScreenshot")["data"])

    def _devtools(self, command, **params):
        return self.call("goog/cdp/execute", cmd=command, params=params)


@contextlib.contextmanager
def chromium():
    with (
        subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True) as driver,
        requests.Session() as http,
        contextlib.ExitStack() as ending,
    ):
        ending.callback(driver.terminate)
        http.trust_env = False
        said = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
        root = f"http://127.0.0.1:{next(filter(None, said))[1]}"
        options = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": FLAGS}}
        session = Browser(http, root).call("session", capabilities={"alwaysMatch": options})
        url = f"{root}/session/{session['sessionId']}"
        ending.callback(http.delete, url, timeout=60)
        yield Browser(http, url)
