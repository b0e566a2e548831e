"""GitHub's API on loopback, as far as `gh` needs it to read one pull request."""

from __future__ import annotations

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

# gh speaks plain HTTP to this one host name, so it can be given the server as its proxy.
HOST = "github.localhost"
REMOTE = f"http://{HOST}/acme/calc"
PULL_REQUEST = f"{REMOTE}/pull/7"
TOKEN = "dummy-token-for-the-loopback-server"
LAST_PAGE = {"hasNextPage": False, "endCursor": None}


def thread(*bodies, author="ada", **fields):
    posts = [
        {
            "author": author and {"login": author},
            "body": body,
            "url": f"{PULL_REQUEST}#discussion_r{len(body)}",
        }
        for body in bodies
    ]
    place = {"path": "calc.py", "line": 2, "originalLine": 2}
    return {"isResolved": False, "isOutdated": False, **place, "comments": {"nodes": posts}, **fields}


def job(name, number, conclusion="FAILURE"):
    link = f"{REMOTE}/actions/runs/1/job/{number}"
    return {
        "__typename": "CheckRun",
        "name": name,
        "status": "COMPLETED",
        "conclusion": conclusion,
        "detailsUrl": link,
    }


class GitHub(ThreadingHTTPServer):
    """Set the attributes, give `environment` to gh, then read `requests`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.branch, self.state = "fix-add", "OPEN"
        self.threads, self.reviews, self.jobs = [], [], []
        self.logs: dict[str, str] = {}  # by the job's number
        self.requests: list[tuple[str, str, str]] = []  # the method, the path and any GraphQL query
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def environment(self, scratch: Path) -> dict[str, str]:
        """A scratch configuration, a dummy token, and this server as the way to every host."""
        proxy = f"http://127.0.0.1:{self.server_port}"
        proxies = {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "127.0.0.1"}
        return {
            **proxies,
            **{name.lower(): value for name, value in proxies.items()},
            "GH_CONFIG_DIR": str(scratch / "gh"),
            "GH_HOST": HOST,
            "GH_TOKEN": TOKEN,
            "GH_NO_UPDATE_NOTIFIER": "1",
            "DO_NOT_TRACK": "1",
        }

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def graphql(self, query, variables):
        if "reviewThreads" in query:
            assert variables["url"] == PULL_REQUEST
            start = int(variables.get("endCursor") or 0)
            end = start + int(re.search(r"reviewThreads\(first: (\d+)", query)[1])
            page = {"hasNextPage": end < len(self.threads), "endCursor": str(end)}
            return {"resource": {"reviewThreads": {"pageInfo": page, "nodes": self.threads[start:end]}}}
        if "__type(" in query:  # gh asks which fields the server has
            return {name: {"fields": []} for name in re.findall(r"(\w+): __type\(", query)}
        checks = {"contexts": {"nodes": self.jobs, "pageInfo": LAST_PAGE}}
        pull_request = {
            "id": "PR_7",
            "number": 7,
            "url": PULL_REQUEST,
            "state": self.state,
            "headRefName": self.branch,
            "baseRefName": "main",
            "latestReviews": {"nodes": self.reviews},
            "statusCheckRollup": {
                "nodes": [{"commit": {"statusCheckRollup": checks if self.jobs else None}}]
            },
        }
        found = [pull_request] if variables["headRefName"] == self.branch else []
        return {"repository": {"pullRequests": {"nodes": found}, "defaultBranchRef": {"name": "main"}}}


class _Handler(BaseHTTPRequestHandler):
    server: GitHub

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(("POST", urlsplit(self.path).path, body["query"]))
        if self.headers["authorization"] != f"token {TOKEN}":
            self._send(401, json.dumps({"message": "Bad credentials"}))
        else:
            self._send(200, json.dumps({"data": self.server.graphql(body["query"], body["variables"])}))

    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        self.server.requests.append(("GET", path, ""))
        asked = re.fullmatch(r"/repos/acme/calc/actions/jobs/(\d+)/logs", path)
        if asked and asked[1] in self.server.logs:
            self._send(302, "", location=f"http://logs.{HOST}/stored/{asked[1]}")
        elif path.startswith("/stored/"):
            self._send(200, self.server.logs[path.removeprefix("/stored/")], "text/plain")
        else:
            self._send(404, json.dumps({"message": "Not Found"}))

    def _send(self, status: int, body: str, kind: str = "application/json", **headers: str) -> None:
        self.send_response(status)
        for name, value in {"content-type": kind, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args) -> None:
        pass
