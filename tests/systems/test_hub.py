"""The hub's refusals, played by a server on the loopback address."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytest.importorskip("huggingface_hub", reason="needs the neural extra")

COMMIT = "c0ffee" + "0" * 34
CONFIG = b'{"model_type": "bert"}'
GATED = 401, {"X-Error-Code": "GatedRepo"}
WEIGHTS = "/model.safetensors"
WITH_CONFIG = "open", "gated-weights", "cut-weights"
REFUSALS = {
    "gated": GATED,
    "gated-weights": GATED,
    "not-accepted": (403, {"X-Error-Code": "GatedRepo"}),
    "unknown": (401, {"X-Error-Code": "RepoNotFound"}),
    "old-token": (401, {"X-Error-Message": "Invalid credentials in Authorization header"}),
    "narrow-token": (403, {}),
    "no-config": (404, {"X-Error-Code": "EntryNotFound"}),
}
ASK = """
import json, sys, time
time.sleep = lambda _: None  # between the client's retries
from scorer import InputError
from {module} import {function} as function

def answer(name):
    try:
        return function(name)
    except InputError as error:
        return str(error)

print(json.dumps([*map(answer, sys.argv[1:]), "torch" in sys.modules]))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        model = self.path.partition("/lab/")[2].partition("/")[0]
        is_config = self.path.endswith("/config.json")
        if (is_config and model in WITH_CONFIG) or (model == "cut-weights" and self.path.endswith(WEIGHTS)):
            status, headers = 200, {"X-Repo-Commit": COMMIT, "ETag": f'"{int(is_config)}"'}
        else:
            status, headers = REFUSALS.get(model, (404, {}))
        self.send_response(status)
        for header, value in (headers | {"Content-Length": len(CONFIG)}).items():
            self.send_header(header, str(value))
        self.end_headers()

    def do_GET(self):
        if self.path.endswith(WEIGHTS):
            return  # the connection closes with no answer
        self.do_HEAD()
        self.wfile.write(CONFIG)

    def log_message(self, *_):
        pass


@pytest.fixture
def ask(tmp_path):
    """Calls a function on each name in a fresh process, since the client reads its settings on import."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        environment = {
            key: value for key, value in os.environ.items() if not key.startswith(("HF_", "HUGGING"))
        } | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
        }

        def call(target, *names, **settings):
            module, function = target.split(":")
            command = [sys.executable, "-c", ASK.format(module=module, function=function), *names]
            return json.loads(subprocess.check_output(command, env=environment | settings))

        yield call
        server.shutdown()


def test_each_refusal_of_the_hub_has_its_own_message(ask):
    expected = {
        "lab/open": COMMIT,
        "lab/gated": "is gated. Ask for access",
        "lab/not-accepted": "is gated. Ask for access",
        "lab/unknown": "no such model",
        "lab/old-token": "refused it (HTTP 401)",
        "lab/narrow-token": "refused it (HTTP 403)",
        "lab/no-config": "such as config.json",
        "./models/mine": "Check the path",
    }
    *answers, loaded_torch = ask("systems.hub:hub_revision", *expected)
    for answer, part in zip(answers, expected.values(), strict=True):
        assert part in answer
    assert not loaded_torch

    on_disk, absent, _ = ask("systems.hub:hub_revision", "lab/open", "lab/gated", HF_HUB_OFFLINE="1")
    assert on_disk == COMMIT
    assert "HF_HUB_OFFLINE is set" in absent


def test_weights_that_alone_are_gated_or_cut_off_say_so(ask):
    pytest.importorskip("torch", reason="needs the neural extra")
    answer, cut, _ = ask("systems.neural.encoder:Encoder", "lab/gated-weights", "lab/cut-weights")
    assert "is gated. Ask for access" in answer
    assert "hf auth login" in answer
    assert "download broke off" in cut
