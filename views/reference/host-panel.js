import { badge, byId, element } from "../common/dom.js";
import { brief, compactJson } from "../common/json-text.js";
import { jsonView } from "../common/json-view.js";
import { update } from "../common/update.js";
import { checksum } from "./outline.js";
import { box, copyJson, field, muted, otherFields, row, stack } from "./parts.js";

/** ChatGPT's own API for views. This view only reports it. */
const hasOpenAi = () => "openai" in window;

/** @param {import("./host.js").Host} host */
export function showHostName(host) {
  const show = () => {
    const { theme, displayMode, platform } = host.context;
    const facts = [displayMode, theme, platform].flatMap((fact) => (fact ? badge(brief(fact, 20)) : []));
    update(byId("host-badges"), facts, hasOpenAi() && badge("window.openai", "info"));
    if (!host.greeting) return;
    const { name, version } = host.greeting.hostInfo ?? {};
    const title = element("b", {}, brief(name ?? "a host with no name", 80));
    update(byId("host-name"), "in ", title, " ", brief(version ?? "", 40));
  };
  host.subscribe(show);
  addEventListener("openai:set_globals", show);
}

/**
 * Has `update` leave the node alone for as long as its value stays the same.
 * @param {HTMLElement} node
 * @param {string} key
 * @param {unknown} value
 */
function versioned(node, key, value) {
  Object.assign(node.dataset, { key, version: checksum(compactJson(value)) });
  return node;
}

/** @param {import("./main.js").View} view */
export function hostPanel({ bridge, host, config }) {
  const frame = () => ({
    protocolVersion: host.greeting?.protocolVersion ?? null,
    viewOrigin: origin,
    hostOrigin: bridge.hostOrigin,
    postsTo: bridge.targetOrigin,
    "window.openai": hasOpenAi(),
    serverVersion: config.version,
  });
  const [status, grid] = [muted(), element("div", { class: "grid" })];
  const show = () => {
    const { hostInfo, hostCapabilities, hostContext: _first, protocolVersion: _version, ...rest } = host.greeting ?? {};
    const context = Object.entries(host.context).map(([key, value]) =>
      versioned(jsonView({ [key]: value }, { open: 1 }), key, value),
    );
    const other = otherFields(rest);
    update(status, host.greeting ? "hostContext has each later change merged in." : "No handshake yet.");
    update(
      grid,
      box("hostContext", element("div", {}, context.length ? context : muted("empty"))),
      versioned(field("hostCapabilities", hostCapabilities, 1), "capabilities", hostCapabilities),
      versioned(field("hostInfo", hostInfo), "info", hostInfo),
      versioned(field("frame", frame()), "frame", frame()),
      other && versioned(other, "other", rest),
    );
  };
  host.subscribe(show);
  addEventListener("openai:set_globals", show);
  const everything = () => ({ ...host.greeting, hostContext: host.context, frame: frame() });
  return stack(row(status, copyJson(everything)), grid);
}
