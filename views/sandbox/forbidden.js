// What a view tries that a sandbox forbids, or that sandboxes differ on. A browser mostly says nothing to the page.
import { onCall } from "./watch.js";

/** @import { Watch } from "./watch.js" */

/**
 * @param {Watch} watch
 * @param {Record<string, unknown>} permissions those that the view declared
 */
export function watchForbidden({ realm, source, report }, permissions) {
  /** @type {(owner: any, names: string[], what: string) => void} */
  const forbid = (owner, names, what) => {
    for (const name of names) {
      onCall(source, owner, name, (_args, _self, caller) => report("sandbox", what, { message: name, ...caller() }));
    }
  };
  for (const dialog of ["alert", "confirm", "prompt", "print"]) forbid(realm, [dialog], dialog);
  forbid(realm, ["localStorage", "sessionStorage", "indexedDB"], "storage");
  forbid(realm.Document.prototype, ["cookie"], "storage");
  forbid(realm.Element.prototype, ["requestFullscreen"], "fullscreen");
  forbid(realm.Clipboard?.prototype, ["read", "readText"], "clipboard-read");
  if (!permissions.clipboardWrite) forbid(realm.Clipboard?.prototype, ["write", "writeText"], "clipboard-write");
  if (!permissions.geolocation) {
    forbid(realm.Geolocation?.prototype, ["getCurrentPosition", "watchPosition"], "geolocation");
  }
  onCall(source, realm.MediaDevices?.prototype, "getUserMedia", ([wanted], _devices, caller) => {
    for (const [track, permission] of Object.entries({ video: "camera", audio: "microphone" })) {
      if (wanted[track] && !permissions[permission]) report("sandbox", permission, caller());
    }
  });
  onCall(source, realm, "open", ([url = "", target], _window, caller) => {
    if (target !== "_self") report("sandbox", "popup", { url: String(url), ...caller() });
  });

  /** @type {(link: Element | undefined, details?: object) => void} */
  const follow = (link, details) => {
    if (!(link instanceof realm.HTMLAnchorElement && link.href)) return;
    const url = link.href.slice(0, 200);
    if (link.hasAttribute("download")) report("sandbox", "download", { url, ...details });
    else if (!["", "_self"].includes(link.target)) report("sandbox", "popup", { url, ...details });
  };
  realm.addEventListener("click", (event) => {
    const link = event.composedPath().find((node) => node instanceof realm.HTMLAnchorElement);
    // The view's own listeners on the window come after this one, and may still take the click.
    if (link) setTimeout(() => event.defaultPrevented || follow(link));
  });
  onCall(source, realm.HTMLElement.prototype, "click", (_args, link, caller) => {
    if (!link.isConnected) follow(link, caller());
  });
}
