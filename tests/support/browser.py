# SPDX-License-Identifier: BSD-2-Clause
"""Headless Chromium, driven through chromedriver on loopback."""

import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue007",
    "Escape": "\ue00c",
    "Left": "\ue012",
    "Up": "\ue013",
    "Right": "\ue014",
    "Down": "\ue015",
}
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    # The pages need no network, so no name is looked up.
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


def has_browser() -> bool:
    return bool(shutil.which("chromium") and shutil.which("chromedriver"))


class Browser:
    """One window. Elements are named by CSS selectors."""

    def __init__(self, width: int = 1280, height: int = 900) -> None:
        self.home = tempfile.TemporaryDirectory(prefix="browser-", ignore_cleanup_errors=True)
        self.driver = subprocess.Popen(
            ["chromedriver", "--port=0"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            env={**os.environ, "HOME": self.home.name, "TMPDIR": self.home.name},
            start_new_session=True,
        )
        self.session = ""
        try:
            self.port = self.read_port()
            self.open_session()
            self.resize(width, height)
        except BaseException:
            self.close()
            raise

    def read_port(self) -> int:
        for line in self.driver.stdout or []:
            if started := re.search(r"successfully on port (\d+)", line):
                return int(started[1])
        raise RuntimeError("chromedriver did not start")

    def open_session(self) -> None:
        flags = [*FLAGS, f"--user-data-dir={self.home.name}/profile"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        wanted = {
            "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
            "goog:loggingPrefs": {"browser": "ALL"},
        }
        opened = self.call("session", capabilities={"alwaysMatch": wanted})
        self.session = f"/session/{opened['sessionId']}"

    def close(self) -> None:
        with self.driver:
            os.killpg(self.driver.pid, signal.SIGKILL)
        self.home.cleanup()

    def call(self, command: str, /, **body: Any) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request("POST", f"{self.session}/{command}", json.dumps(body))
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        if response.status != 200:
            raise RuntimeError(f"{command} {body}: {value['message']}")
        return value

    def devtools(self, command: str, **parameters: Any) -> Any:
        return self.call("goog/cdp/execute", cmd=command, params=parameters)

    def resize(self, width: int, height: int) -> None:
        self.size = width, height
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **metrics)

    def open(self, page: Path, theme: str = "light") -> None:
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.devtools("Emulation.setEmulatedMedia", features=features)
        self.call("url", url=page.resolve().as_uri())
        self.settle()

    def back(self) -> None:
        self.call("back")
        self.settle()

    def run(self, script: str, *arguments: Any) -> Any:
        return self.call("execute/sync", script=script, args=arguments)

    def settle(self) -> None:
        """Waits until what is due has been drawn."""
        self.run(
            "return new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))"
        )

    def texts(self, selector: str) -> Any:
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def find(self, selector: str, text: str | None = None) -> Any:
        """The first match, or the first with this text, scrolled into view."""
        script = """
            const [selector, text] = arguments;
            const all = [...document.querySelectorAll(selector)];
            const found = all.find((e) => text === null || e.textContent === text);
            found?.scrollIntoView({ block: "center" });
            return found;"""
        element = self.run(script, selector, text)
        if not element:
            raise LookupError(f"the page has no {selector} {text or ''}")
        return element

    def click(self, selector: str, text: str | None = None) -> None:
        (element,) = self.find(selector, text).values()
        self.call(f"element/{element}/click")

    def click_at(self, selector: str, across: float, down: int) -> None:
        """At a share of the element's width, and so many pixels below its top."""
        box = self.run("return arguments[0].getBoundingClientRect().toJSON()", self.find(selector))
        x, y = round(box["x"] + across * box["width"]), round(box["y"] + down)
        steps = [
            {"type": "pointerMove", "x": x, "y": y, "duration": 0},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]
        self.call("actions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def press(self, *words: str) -> None:
        """Each word is the name of a key, or text to type."""
        keys = "".join(KEYS.get(word, word) for word in words)
        steps = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        self.call("actions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def console(self) -> list[str]:
        """What was logged since the last call."""
        return [entry["message"] for entry in self.call("se/log", type="browser")]
