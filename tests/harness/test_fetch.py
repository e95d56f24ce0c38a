import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from helpers import SAMPLE, results_of, write, zip_of

from harness.tasks import fetch


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if not self.server.refusals:
            return super().do_GET()
        self.server.refusals -= 1
        self.send_response(429)
        self.send_header("Retry-After", "1")
        return self.end_headers()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server that stands in for the addresses of testlink-es, with a blind test set."""
    texts = [line for line in (SAMPLE / "test.pubtator").read_text("utf-8").split("\n") if "|t|" in line]
    write("served/training.txt", (SAMPLE / "train.pubtator").read_bytes())
    write("served/test.txt", "\n\n".join(texts))
    write("served/submissions/team.txt", "x")
    for split in ("training", "test"):
        zip_of(f"served/{split}_tokenized.zip", {})
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served")) as running:
        running.refusals = 0
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        files = {path.relative_to("served").as_posix(): path for path in Path("served").rglob("*.*")}
        pinned = {
            name: {
                "url": f"http://127.0.0.1:{running.server_port}/{name}",
                "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
            }
            for name, path in files.items()
        }
        write("builtin/testlink-es/sources.json", json.dumps(pinned))
        monkeypatch.setattr(fetch, "BUILTIN_FOLDER", tmp_path / "builtin")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield running
        running.shutdown()


def test_first_use_fetches_and_shows_the_licence_and_submissions_come_when_asked(cli, server):
    ran = cli("run", "testlink-es", "dictionary")
    assert (ran.status, "CC BY-NC 4.0" in ran.err) == (0, True)
    assert not Path("data/testlink-es/submissions").exists()
    assert cli("data", "fetch", "testlink-es", "--submissions").status == 0
    assert Path("data/testlink-es/submissions/team.txt").exists()


def test_a_wrong_hash_leaves_no_file(cli, server):
    write("served/training.txt", "tampered")
    ran = cli("data", "fetch", "testlink-es")
    assert (ran.status, "SHA-256" in ran.err, Path("data/testlink-es/training.txt").exists()) == (
        2,
        True,
        False,
    )


def test_a_changed_local_file_is_reported_and_kept(cli, server):
    write("data/testlink-es/training.txt", "my edits")
    assert cli("data", "fetch", "testlink-es").status == 2
    assert Path("data/testlink-es/training.txt").read_text() == "my edits"


def test_with_no_network_it_says_which_files_go_where(cli, server, tmp_path):
    server.shutdown()
    server.server_close()
    ran = cli("compare", "testlink-es")
    assert ran.status == 2
    assert all(
        text in ran.err
        for text in (str(tmp_path / "data/testlink-es"), "training.txt  from  http://127.0.0.1")
    )


def test_a_busy_server_is_asked_again_and_its_status_is_shown(cli, server, monkeypatch):
    monkeypatch.setattr(fetch, "_RETRIES", 1)
    server.refusals = 2
    ran = cli("data", "fetch", "testlink-es")
    assert (ran.status, "HTTP 429 Too Many Requests" in ran.err) == (2, True)
    server.refusals = 1
    assert cli("data", "fetch", "testlink-es").status == 0


def test_a_blind_test_is_predicted_and_is_scored_once_gold_is_dropped_in(cli, server):
    ran = cli("run", "testlink-es", "dictionary", "--split", "test", "--json")
    assert (results_of(ran), "test_gold.txt" in ran.err) == ([], True)
    (predictions,) = Path("runs/unscored").rglob("*.txt")
    assert cli("score", "testlink-es", predictions).status == 2

    relations = [
        line for line in (SAMPLE / "test.pubtator").read_text("utf-8").split("\n") if "\tREL" in line
    ]
    write("data/testlink-es/test_gold.txt", "\n".join(relations))
    ranks = {
        r["system"]: r["rank"]
        for r in results_of(cli("run", "testlink-es", "dictionary", "--split", "test", "--json"))
    }
    assert [ranks["dictionary"], ranks["Simple Ideas"]] == [1, 2]  # on our made-up gold
    cli("submit", "testlink-es", "dictionary", "--out", "out")
    assert Path("out/run1.txt").read_text("utf-8").count("|t|") == 8
