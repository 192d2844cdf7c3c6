"""What a host starts as its stdio server: it joins its standard streams to the test's server, byte for byte.

It imports nothing of ours, so that it starts at once. Its one argument is a file with the URL and the token.
"""

import http.client
import json
import os
import struct
import sys
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

_CHUNK_BYTES = 64 * 1024
# As `server/transport/stdio_pipe.py` writes it.
_FRAME_HEAD = struct.Struct("!BI")


def main() -> None:
    url, token = json.loads(Path(sys.argv[1]).read_bytes())
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.putrequest("POST", urlsplit(url).path)
    connection.putheader("authorization", f"Bearer {token}")
    connection.putheader("transfer-encoding", "chunked")
    connection.endheaders()
    threading.Thread(target=_send_input, args=[connection], daemon=True).start()
    response = connection.getresponse()
    if response.status != http.client.OK:
        sys.exit(response.read().decode(errors="replace"))
    with suppress(OSError, http.client.HTTPException):
        while len(head := response.read(_FRAME_HEAD.size)) == _FRAME_HEAD.size:
            kind, size = _FRAME_HEAD.unpack(head)
            data = response.read(size)
            if kind == 0:
                sys.exit(data[0])
            stream = sys.stdout.buffer if kind == 1 else sys.stderr.buffer
            stream.write(data)
            stream.flush()


def _send_input(connection: http.client.HTTPConnection) -> None:
    with suppress(OSError):
        while data := os.read(0, _CHUNK_BYTES):
            connection.send(b"%x\r\n%b\r\n" % (len(data), data))
        connection.send(b"0\r\n\r\n")


if __name__ == "__main__":
    main()
