"""A chat server on loopback, and a model for it that knows the gold."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from systems.outside.passages import sentence_passages, whole_passage
from systems.outside.prompts import answer_for


class Raw(NamedTuple):
    status: int
    body: str = ""
    headers: tuple = ()


def completion(content, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return Raw(200, json.dumps({"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.requests.append(request)
            self.server.headers.append(dict(self.headers))
            number = len(self.server.requests)
        reply = self.server.answer(request["messages"][-1]["content"], number)
        status, body, headers = reply if isinstance(reply, Raw) else completion(reply)
        with suppress(OSError):  # the client may have given up
            self.send_response(status)
            for header in (
                ("Content-Type", "application/json"),
                ("Content-Length", len(body.encode())),
                *headers,
            ):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(answer):
    """`answer` gets the last message and the request's number, and returns a model's words or a `Raw`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests, server.headers, server.lock = answer, [], [], threading.Lock()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def knowing(documents):
    """Answers with the gold's own quotations. Given entities, it answers with the ids that the prompt gave them."""
    is_whole = any(document.concept_relations for document in documents)
    passages = [p for d in documents for p in ([whole_passage(d)] if is_whole else sentence_passages(d))]
    gold = defaultdict(list)  # a corpus may annotate one sentence in several ways
    for _, content in passages:
        gold[content.text].append(answer_for(content, ["entities", "relations"]))

    def name(entity):
        return entity["label"], entity["text"], entity["occurrence"]

    def answer(question, number=0):
        text, _, listed = question.partition("\n\nEntities:\n")
        if not listed:
            return gold[text][0]
        given = {name(entity): entity["id"] for entity in map(json.loads, listed.splitlines())}
        right = next(own for own in map(json.loads, gold[text]) if {*map(name, own["entities"])} == {*given})
        ids = {entity["id"]: given[name(entity)] for entity in right["entities"]}
        relations = [r | {"source": ids[r["source"]], "target": ids[r["target"]]} for r in right["relations"]]
        return json.dumps({"relations": relations})

    return answer
