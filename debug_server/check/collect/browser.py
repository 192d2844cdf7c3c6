"""Mounts each view in the reference host. No tool is called for it: a view gets the result that was already seen."""

import re
import tempfile
from pathlib import Path

from debug_server.check.collect.observed import Mounted, Survey, View
from debug_server.reference_host.headless import BrowserMissing, mount_view
from debug_server.report.files import write_bytes

MAX_MOUNTS = 25


async def mount_views(survey: Survey, folder: Path | None) -> None:
    views: dict[str, View] = {}
    for visit in survey.open_visits:
        views |= {view.uri: view for view in visit.views if view.uri not in views and view.document.is_html}
    if len(views) > MAX_MOUNTS:
        survey.leave_out("browser", f"only {MAX_MOUNTS} views are mounted, first those of the tools named by --call")
    results = {
        call.tool.link.uri: call
        for visit in reversed(survey.open_visits)
        for call in reversed(visit.calls)
        if call.tool.link and call.tool.link.is_read_by_hosts and call.is_finished
    }
    for number, uri in enumerate(sorted(views, key=lambda uri: uri not in results)[:MAX_MOUNTS], 1):
        call = results.get(uri)
        result = call.exchange.result if call else None
        try:
            mount = await mount_view(
                survey.target, uri, (call.subject, call.arguments) if call else None, result=result
            )
        except BrowserMissing as error:
            survey.leave_out("browser", str(error))
            survey.lacks_browser = True
            return
        if mount.handshake == "none" and not mount.frozen:
            survey.leave_out("browser", f"the reference host did not mount {uri}: {mount.error}")
            continue
        if mount.starved and mount.handshake != "initialized":
            survey.leave_out("browser", f"{uri} did not start without the network; try `debug-server preview`")
        mounted = Mounted(views[uri], mount, result)
        # A picture cannot be redacted.
        if mount.screenshot and survey.target.redact(mount.text) == mount.text:
            folder = folder or Path(tempfile.mkdtemp(prefix="debug-server-"))
            name = re.sub(r"[^A-Za-z0-9]+", "-", survey.target.redact(uri).removeprefix("ui://"))[-60:]
            write_bytes(path := folder / f"{number}-{name}.png", mount.screenshot)
            mounted.screenshot = str(path)
        survey.mounts.append(mounted)
