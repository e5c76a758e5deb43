"""The page's storage and download in the system's Firefox, which Playwright cannot drive."""

import json
import shutil
import socket
import subprocess
import time

import pytest

from tests.helpers import ROOT, call, wait_for, write_folder

pytestmark = pytest.mark.browser


@pytest.fixture
def firefox(tmp_path):
    """Sends a command of Marionette, Firefox's own protocol, and returns its value."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.fail("Install Firefox, and put it on the PATH.")
    (profile := tmp_path / "profile").mkdir()
    settings = {"marionette.port": 0, "network.dns.disabled": True}
    settings |= {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in settings.items())
    (profile / "user.js").write_text("\n".join(lines))
    process = subprocess.Popen([program, "--headless", "--marionette", "--profile", profile])
    try:
        port = profile / "MarionetteActivePort"
        address = "127.0.0.1", int(wait_for(lambda: port.exists() and port.read_text(), 90))
        with socket.create_connection(address, 90) as link, link.makefile("rb") as replies:

            def reply():
                return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1), b":")))))

            def send(name, **arguments):
                message = json.dumps([0, 1, f"WebDriver:{name}", arguments]).encode()
                link.sendall(b"%d:%s" % (len(message), message))
                _, _, error, result = reply()
                assert not error, error
                return result.get("value", result) if isinstance(result, dict) else result

            reply()
            send("NewSession")
            yield send
    finally:
        process.terminate()
        process.wait()


def test_the_marks_of_two_tabs_are_kept_and_downloaded(firefox, tmp_path):
    write_folder(tmp_path / "pets", "abc")
    model = ROOT / "tests/released/format1/prob_psenn.keras"
    call("review", f"--checkpoint={model}", "--dataset=pets", "--heat_maps=0", cwd=tmp_path)

    def find(selector):
        (element,) = firefox("FindElement", using="css selector", value=selector).values()
        return element

    def visit(place, *selectors):
        firefox("Navigate", url="about:blank")
        firefox("Navigate", url=f"{(tmp_path / 'review.html').as_uri()}#{place}")
        for selector in selectors:
            time.sleep(0.5)  # The dialog's buttons take no tap at once.
            firefox("ElementClick", id=find(selector))

    first = firefox("GetWindowHandle")
    visit("view=corrections&image=0", "option[value='1']", "#relabel", "#Close")
    firefox("SwitchToWindow", handle=firefox("NewWindow", type="tab")["handle"])
    visit("image=1", "#detail-d1")
    visit("image=2", "#detail-d2", "#detail-undo")
    firefox("SwitchToWindow", handle=first)
    wait_for(lambda: firefox("GetElementText", id=find("#to-corrections")) == "Corrections (2)", 20)
    firefox("ElementClick", id=find("#download"))
    file = tmp_path / "corrections.csv"
    text = wait_for(lambda: file.exists() and file.read_text("utf-8-sig"), 30)
    assert text.splitlines()[1:] == ["a/0.png,all,relabel,b,", "a/1.png,all,drop,,"]
