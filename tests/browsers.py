"""Headless Chromium and Firefox, as their distributions ship them, behind one small interface."""

import os
import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.helpers import missing, until

AXE = Path(sys.prefix, "node_modules/axe-core/axe.min.js")
DESKTOP, PHONE = (1280, 800), (360, 700)
in_chromium = pytest.mark.parametrize("window", ["chromium"], indirect=True)
_CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *["--no-sandbox"] * (os.geteuid() == 0),  # its sandbox does not start as root
]
_REPORT_BREACHES = """() => addEventListener("securitypolicyviolation", (breach) =>
    console.error(`${breach.violatedDirective} blocked ${breach.blockedURI}`))"""


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(f"no {names[0]} on PATH")


@contextmanager
def browser(name):
    """Both programs are named, so Selenium looks for none and downloads nothing."""
    from selenium import webdriver

    if name == "chromium":
        kind, options = webdriver.Chrome, webdriver.ChromeOptions()
        service = webdriver.ChromeService(_program("chromedriver"))
        options.binary_location = _program("chromium", "chromium-browser")
        for flag in _CHROMIUM_FLAGS:
            options.add_argument(flag)
    else:
        kind, options = webdriver.Firefox, webdriver.FirefoxOptions()
        service = webdriver.FirefoxService(_program("geckodriver"))
        options.binary_location = _program("firefox-esr", "firefox")
        options.set_preference("network.dns.disabled", True)
    options.add_argument("--headless")
    options.enable_bidi = True
    options.accept_insecure_certs = True  # the tests make their own
    with kind(options=options, service=service) as driver:
        yield Page(name, driver)


class Page:
    def __init__(self, name, driver):
        self.driver = driver
        self.name = name
        self._touched = 0.0
        self.errors = []
        """Of scripts, and breaches of the content policy. An alert fails the next command."""
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))
        driver.script.add_console_message_handler(lambda said: self.errors.append(said.text))
        driver.script.pin(_REPORT_BREACHES)

    def open(self, address):
        self.driver.get(address if isinstance(address, str) else address.as_uri())

    def resize(self, width, height):
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport={"width": width, "height": height}
        )

    def js(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def each(self, selector, expression):
        """The expression's value for each element, which it calls `it`."""
        return self.js(
            f"[...document.querySelectorAll(arguments[0])].map(it => {expression})", selector
        )

    def texts(self, selector):
        found = self.each(selector, "it.innerText") or []  # Firefox gives None between two pages
        return [" ".join(text.split()) for text in found]

    def says(self, selector, *expected):
        """Waits until the elements have just these texts."""
        try:
            until(lambda: self.texts(selector) == list(expected), 30)
        except AssertionError:
            assert self.texts(selector) == list(expected)

    def find(self, selector):
        return until(lambda: self.driver.find_elements("css selector", selector), 30)[0]

    def click(self, selector):
        self.find(selector).click()

    def touch(self, selector, *, off=(0, 0), times=1):
        """In Chromium only. Taps `off` pixels from the centre, with 0.15 s between the taps.

        The page is told when each tap came, and takes the first for a second after the last.
        """
        x, y = self.js(
            "(box => [box.x + box.width / 2, box.y + box.height / 2])"
            "(arguments[0].getBoundingClientRect())",
            self.find(selector),
        )
        self._touched = max(self._touched, time.time()) + 1
        for _ in range(times):
            for kind, points in (("Start", [{"x": x + off[0], "y": y + off[1]}]), ("End", [])):
                self._touched += 0.075
                self.driver.execute_cdp_cmd(
                    "Input.dispatchTouchEvent",
                    {"type": f"touch{kind}", "touchPoints": points, "timestamp": self._touched},
                )
            if times > 1:  # the worst case: the site has answered before the next tap
                self.js("new Promise(done => setTimeout(done, 100))")
                until(lambda: self.js("!document.querySelector('[aria-busy=true]')"))

    def follow(self, selector):
        """Clicks a link, and waits for the next page and its scripts."""
        self.js("window.left = true")
        self.click(selector)
        until(lambda: self.js("!window.left && document.readyState == 'complete'"))

    def download(self, selector, folder):
        """Clicks a link, and gives the file that the browser has saved."""
        (folder := folder / "downloads").mkdir()
        self.driver.browser.set_download_behavior(allowed=True, destination_folder=folder)
        self.click(selector)
        suffix = self.find(selector).get_attribute("href").rpartition(".")[2]
        return until(lambda: [each for each in folder.glob(f"*.{suffix}") if each.stat().st_size])[
            0
        ]

    def press(self, key):
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(getattr(Keys, key)).perform()

    def in_view(self, selector):
        """Whether all of the first such element is on the screen, with nothing over its ends."""
        self.driver.execute_script("window.it = arguments[0]", self.find(selector))
        return self.js(
            "(box => [box.top + 2, box.bottom - 2].every(y => it.contains("
            "document.elementFromPoint(box.left + box.width / 2, y))))(it.getBoundingClientRect())"
        )

    def colours(self, scheme):
        """In Chromium only."""
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def violations(self):
        """What axe-core finds by all of its rules, and in dark mode by those on colour."""
        if not AXE.exists():
            missing(f"no axe-core; run: npm install --no-save --prefix {sys.prefix} axe-core")
        self.driver.execute_script(AXE.read_text("utf-8"))
        found = []
        for scheme, rules in (
            ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]}),
            ("light", {}),
        ):
            self.colours(scheme)
            options = rules | {"resultTypes": ["violations"], "preload": False}
            for rule in self.js("axe.run(arguments[0]).then(all => all.violations)", options):
                found += [(scheme, rule["id"], node["html"][:200]) for node in rule["nodes"]]
        return found
