import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kgcomplete.errors import LocalServerError
from kgcomplete.graph.local import jars

JAR = b"a whole jar"
LINE = f"org.example:thing:1.0: {hashlib.sha256(JAR).hexdigest()}"


@pytest.fixture
def answers(monkeypatch):
    """What a loopback Maven mirror sends, request by request."""
    bodies = []

    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            found = self.path.endswith("thing-1.0.jar") and bodies
            self.send_response(200 if found else 404)
            self.end_headers()
            self.wfile.write(bodies.pop(0) if found else b"")

    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("KGCOMPLETE_MAVEN_URL", f"http://127.0.0.1:{server.server_port}")
        yield bodies
        server.shutdown()


def test_a_broken_download_or_cache_is_fetched_again(answers, tmp_path):
    answers += [JAR[:4], JAR, JAR]
    (path,) = jars.fetch([LINE], tmp_path)
    assert path.read_bytes() == JAR
    path.write_bytes(JAR[:4])
    assert jars.fetch([LINE], tmp_path)[0].read_bytes() == JAR
    assert jars.fetch([LINE], tmp_path) == [path]


def test_a_jar_that_stays_wrong_is_not_kept(answers, tmp_path):
    answers += [b"something else"] * 9
    with pytest.raises(LocalServerError, match="checksum"):
        jars.fetch([LINE], tmp_path)
    assert not list(tmp_path.rglob("*.jar"))
