"""A headless Chromium, far from UTC, for the HTML page."""

import os
import shutil

import pytest
from selenium import webdriver

ZONE = "America/Los_Angeles"
_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--window-size=1148,1500",
)


def start_browser(folder):
    """Both programs are named to Selenium, which therefore downloads neither."""
    browser = next(filter(None, map(shutil.which, ("google-chrome", "chromium", "chromium-browser"))), None)
    driver = shutil.which("chromedriver")
    if not (browser and driver):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs chromium and chromedriver on PATH; on Debian: apt-get install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in (*_FLAGS, *as_root, f"--user-data-dir={folder}"):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(driver, env=os.environ | {"TZ": ZONE}))
