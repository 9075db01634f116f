"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

import json
import os
import shutil
import subprocess


def find_browser():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


class Browser:
    def __init__(self, profile):
        (its_input, self.requests), (replies, its_output) = os.pipe(), os.pipe()
        flags = ["--headless", "--no-sandbox", "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        # It expects the pipes as descriptors 3 and 4.
        line = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", find_browser(), *flags, *offline]
        self.process = subprocess.Popen(line, stdin=its_input, stdout=its_output)
        os.close(its_input)
        os.close(its_output)
        self.replies, self.unread, self.events, self.count, self.session = replies, b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            data = os.read(self.replies, 1 << 20)
            assert data, "the browser has ended"
            self.unread += data
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **parameters):
        self.count += 1
        request = {"id": self.count, "method": method, "params": parameters, **self.session}
        os.write(self.requests, json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.count:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, page, width=1100):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.call("Page.navigate", url=page.as_uri())
        while not self.evaluate("location.protocol == 'file:' && document.readyState == 'complete'"):
            pass

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def close(self):
        os.close(self.requests)  # which ends it
        self.process.wait()
        os.close(self.replies)
