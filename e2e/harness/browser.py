"""Chromium, driven by Playwright, and what a user does on a chat page."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, FrameLocator, Locator, Page, expect, sync_playwright

from harness.people import PASSWORD
from harness.waiting import PATIENCE

DESKTOP = {"width": 1200, "height": 760}
PHONE = {"width": 375, "height": 740}
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--no-proxy-server"]

expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def chromium(hosts: Mapping[str, str] | None = None) -> Iterator[Browser]:
    """`hosts` has an address and port for each name. No other name resolves."""
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "Chromium is not installed. To install it: apt-get install chromium. Or name it in CHROMIUM."
    rules = [*(f"MAP {name} {to}" for name, to in (hosts or {}).items()), "MAP * ~NOTFOUND", "EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        arguments = [*OFFLINE, "--disable-gpu", f"--host-resolver-rules={', '.join(rules)}"]
        with playwright.chromium.launch(executable_path=program, args=arguments) as browser:
            yield browser


@contextmanager
def profile(browser: Browser, **options: Any) -> Iterator[Page]:
    """A tab with storage of its own. An uncaught exception or a breach of the page's policy fails the test."""
    faults: list[str] = []
    settings: dict[str, Any] = {"viewport": DESKTOP, "locale": "en-GB", "reduced_motion": "reduce", **options}
    with browser.new_context(**settings) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: faults.extend(re.findall(r".*(?:script|style|img)-src.*", line.text)))
        try:
            yield page
        except Exception:
            print(page.locator("body").aria_snapshot())
            raise
    assert not faults, faults


def button(within: Page | FrameLocator | Locator, name: str) -> Locator:
    return within.get_by_role("button", name=name, exact=True)


def link(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("link", name=name, exact=True)


def submit(page: Page, name: str, fields: Mapping[str, str]) -> None:
    """Fills the fields that have these labels, and presses the button `name`."""
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)
    button(page, name).click()


def sign_in(page: Page, email: str, password: str = PASSWORD) -> None:
    submit(page, "Sign in", {"Email": email, "Password": password})


def send(page: Page | FrameLocator, message: str) -> Locator:
    """Returns the exchange that the message starts."""
    page.get_by_label("Message").fill(message)
    button(page, "Send").click()
    return page.get_by_role("article").filter(has_text=message).last


def confirm(within: Page | Locator, name: str, verb: str) -> None:
    button(within, name).click()
    button(within.get_by_role("dialog"), verb).click()
    expect(within.get_by_role("dialog")).to_have_count(0)


def look_at(page: Page, name: str) -> None:
    """Checks that the view fits a phone. With SCREENSHOTS set to a folder, leaves pictures of it there."""
    overflow = """() => [...document.querySelectorAll("html, main, dialog, .transcript")]
        .filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.tagName)"""
    sizes: dict[str, Any] = {"phone": PHONE, "desktop": DESKTOP}
    for width, size in sizes.items():
        page.set_viewport_size(size)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{width}.png")
        assert page.evaluate(overflow) == [], f"{name} is too wide for a {width}"
