import hashlib
import ssl
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from xml.sax.saxutils import escape

import pytest
import trustme

import sortal


class Site(ThreadingHTTPServer):
    """Serves `pages` on loopback. A page is its body, or a function that answers the request."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.requests, self.root = {}, [], f"http://127.0.0.1:{self.server_port}"

    def put(self, path, body, status=200, **headers):
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": "text/html"} | {
            k.replace("_", "-"): v for k, v in headers.items()
        }
        self.pages[path] = body if callable(body) else (status, headers, body)
        return self.root + path

    def feed(self, path, *titles):
        items = (
            f"<item><title>{escape(title)}</title><link>/{n}</link><guid>{n}</guid></item>"
            for n, title in enumerate(titles)
        )
        body = f'<rss version="2.0"><channel><title>News</title>{"".join(items)}</channel></rss>'
        return self.put(path, body, ETag=f'"{hashlib.md5(body.encode()).hexdigest()}"')

    @property
    def paths(self):
        return [request.path for request in self.requests if request.path != "/robots.txt"]

    def handle_error(self, *_):
        """The client hangs up on purpose."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        if callable(page := self.server.pages.get(self.path, (404, {}, b""))):
            page(self)
            return
        self.status, headers, body = page
        for asked, own in (("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified")):
            if self.headers.get(asked, "") == headers.get(own):
                self.status, body = 304, b""
        self.send_response(self.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve_site():
    sites = []

    def serve(certificate=None):
        sites.append(site := Site())
        if certificate:
            certificate.configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
            site.socket = context.wrap_socket(site.socket, server_side=True)
        Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        return site

    yield serve
    for site in sites:
        site.shutdown()
        site.server_close()


@pytest.fixture
def site(serve_site):
    return serve_site()


@pytest.fixture
def authority(tmp_path, monkeypatch):
    (authority := trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return authority


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.setenv("SORTAL_READER", str(tmp_path / "reader.sqlite"))
    with sortal.ReadingList(tmp_path / "reader.sqlite") as reader:
        yield reader
