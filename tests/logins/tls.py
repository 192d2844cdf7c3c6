"""An https server on loopback, with a certificate for `localhost` that is made for the test."""

import datetime
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def write_certificate(path):
    """With its key."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + signed.sign(key, hashes.SHA256()).public_bytes(pem))


@contextmanager
def serving_https(answer, folder):
    """`answer` takes the request's handler, and returns a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mock.paths.append(self.path)
            status, headers, body = answer(self)
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_OPTIONS = do_DELETE = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.url, mock.paths, mock.certificate = f"https://localhost:{mock.server_port}", [], folder / "localhost.pem"
        write_certificate(mock.certificate)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(mock.certificate)
        mock.socket = context.wrap_socket(mock.socket, server_side=True)
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()
