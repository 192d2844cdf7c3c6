"""The files that results embed. A file's URI holds the marker that it shows, so it can be read again."""

import re

from debug_server.names import SAMPLE_PREFIX
from debug_server.protocol.spec import APP_MIME_TYPE, Json
from debug_server.samples.blocks import as_base64
from debug_server.samples.pictures import in_format

_MARKER = re.compile(r"/([A-Z]{1,12}-[0-9A-F]{6})\.(pdf|html)$")


def pdf(marker: str) -> Json:
    # With no dates, so that the same request gets the same bytes.
    document = in_format(marker, "PDF", creationDate=None, modDate=None)
    return {"uri": f"{SAMPLE_PREFIX}{marker}.pdf", "mimeType": "application/pdf", "blob": as_base64(document)}


def page(marker: str) -> Json:
    html = f'<!doctype html><html lang="en"><title>Embedded page</title><p>An embedded page: {marker}</p></html>'
    return {"uri": f"ui://debug-tool/embedded/{marker}.html", "mimeType": APP_MIME_TYPE, "text": html}


def attachment_at(uri: str) -> Json | None:
    parts = _MARKER.search(uri)
    contents = parts and (pdf if parts[2] == "pdf" else page)(parts[1])
    return contents if contents and contents["uri"] == uri else None
