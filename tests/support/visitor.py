"""A visitor of the web page with no browser, and a page in a thread for it to visit."""

import concurrent.futures
import contextlib
import http.client
import itertools
import json
from http.cookies import SimpleCookie
from urllib.parse import urlencode, urlsplit

from barpoint_server.support.listening import ANY_LOOPBACK_PORT
from barpoint_server.web.app import server_for
from barpoint_server.web.process import WebConfig
from tests.support.commands import PATIENCE, wait_until

_numbers = itertools.count(1)


@contextlib.contextmanager
def showing(database, **config):
    """The address of a page as `view` serves it."""
    with (
        ANY_LOOPBACK_PORT.bind("--web") as listener,
        server_for(WebConfig(database.location, **config)) as server,
        concurrent.futures.ThreadPoolExecutor(1) as thread,
    ):
        serving = thread.submit(server.run, [listener])
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
        serving.result(PATIENCE)


class Visitor:
    """It keeps its cookies. As if by a proxy, it has an address, and so limits, of its own."""

    def __init__(self, url, **headers):
        self.host, self.cookies = urlsplit(url).netloc, {}
        address = f"2001:db8::{next(_numbers)}"
        self.headers = {"origin": f"http://{self.host}", "x-forwarded-for": address, **headers}

    def begin(self, method, path, body=None, **headers):
        """A connection on which a request has been sent. A header that is None is left out."""
        jar = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers = {"cookie": jar or None, **self.headers, **headers}
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        connection = http.client.HTTPConnection(self.host, timeout=PATIENCE)
        connection.request(method, path, body, {k: v for k, v in headers.items() if v is not None})
        return connection

    def ask(self, method, path, body=None, **headers):
        """The response, with its `text`. Of an event stream that is the first message."""
        with contextlib.closing(self.begin(method, path, body, **headers)) as connection:
            response = connection.getresponse()
            streams = "event-stream" in response.headers.get("content-type", "")
            response.data = b"".join(iter(response.readline, b"\n")) if streams else response.read()
            response.close()
        response.text = response.data.decode(errors="replace")
        for line in response.headers.get_all("set-cookie", ()):
            for name, cookie in SimpleCookie(line).items():
                self.cookies[name] = cookie.value
                if cookie["max-age"] == "0":
                    del self.cookies[name]
        return response

    def get(self, path, status=200, **query):
        return _document(self.ask("GET", f"/api/{path}?{urlencode(query)}"), status)

    def post(self, path, body=None, status=200, **headers):
        body = {} if body is None else body
        return _document(self.ask("POST", f"/api/{path}", body, **headers), status)

    def sign_in(self, token):
        self.post("sign-in", {"token": token})
        return self

    # As a guest

    def sit(self, opponent, variant="grasshopper", **fields):
        """Returns the match's id."""
        return self.post("seat/take", {"opponent": opponent, "variant": variant, **fields})[
            "match_id"
        ]

    def decision(self):
        """The next one, or None once the match is over."""

        def look():
            seat = self.get("seat")
            return (seat["decision"] or not seat["match_id"]) and seat

        seat = wait_until(look, "a decision", 0.04)
        return seat["decision"] and seat["decision"] | {"match_id": seat["match_id"]}

    def answer(self, decision, **choice):
        self.post("seat/answer", {key: decision[key] for key in ("match_id", "seq")} | choice)

    def play(self, most_decisions):
        """Move checker by checker, and resign if the match lasts too long. Returns the moves."""
        moved = []
        for count in itertools.count():
            if not (decision := self.decision()):
                break
            if count >= most_decisions:
                self.answer(decision, action="resign")
            elif decision["words"]:
                self.answer(decision, action=decision["words"][0])
            else:
                built, picks = decision, []
                while built["choices"]:
                    picks.append(str(count % len(built["choices"])))
                    built = self.get("seat", seq=built["seq"], picks=" ".join(picks))["decision"]
                moved.append(built)
                self.answer(decision, index=built["index"])
        return moved


def _document(response, status):
    """Of a refusal, its words."""
    assert response.status == status, response.text
    document = json.loads(response.text)
    return document if status == 200 else document["error"]
