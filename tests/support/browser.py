"""Opens a page in headless Chromium, which has no network."""

import html
import json
import re
import subprocess
from pathlib import Path

CHROMIUM = ["unshare", "--map-root-user", "--net", "chromium", "--headless", "--no-sandbox"]


def chromium(page, *flags):
    profile = f"--user-data-dir={Path(page).absolute().parent}/chromium"
    command = [*CHROMIUM, "--disable-gpu", profile, *flags, Path(page).absolute().as_uri()]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


def ask(page, script):
    """What `script` returns once the page has loaded. Any error in the page fails it."""
    text = Path(page).read_text()
    first = """<script>const errors = [];
onerror = console.error = console.warn = (error) => errors.push(error);
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));</script>"""
    last = f"""<script>const answer = (() => {{ {script} }})();</script>
<script>document.title = JSON.stringify({{errors, answer}});</script>"""
    text = text.replace("<title>", first + "<title>", 1).removesuffix("</body></html>\n") + last
    asked = Path(page).with_suffix(".asked.html")
    asked.write_text(text)
    reply = json.loads(
        html.unescape(re.search("<title>(.*?)</title>", chromium(asked, "--dump-dom"))[1])
    )
    assert reply["errors"] == []
    return reply["answer"]
