"""A page in the headless Chromium that is on the PATH."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Page, sync_playwright


@contextmanager
def new_page(**options: Any) -> Iterator[Page]:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        raise SystemExit("There is no chromium on the PATH. Install it.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page(**options)
