import { badge, byId, element } from "../common/dom.js";
import { brief } from "../common/json-text.js";
import { copyJson, field, muted, otherFields, row, stack } from "./parts.js";

/** ChatGPT's own API for views. This view only reports it. */
const hasOpenAi = () => "openai" in window;

/** @param {import("./host.js").Host} host */
export function showHostName(host) {
  const show = () => {
    const { theme, displayMode, platform } = host.context;
    const facts = [displayMode, theme, platform].flatMap((fact) => (fact ? badge(brief(fact, 20)) : []));
    byId("host-badges").replaceChildren(...facts, hasOpenAi() ? badge("window.openai", "info") : "");
    if (!host.greeting) return;
    const { name, version } = host.greeting.hostInfo ?? {};
    const title = element("b", {}, brief(name ?? "a host with no name", 80));
    byId("host-name").replaceChildren("in ", title, " ", brief(version ?? "", 40));
  };
  host.subscribe(show);
  addEventListener("openai:set_globals", show);
}

/** @param {import("./main.js").View} view */
export function hostPanel({ bridge, host, config }) {
  const panel = stack();
  const show = () => {
    const { hostInfo, hostCapabilities, hostContext: _first, protocolVersion, ...rest } = host.greeting ?? {};
    const frame = {
      protocolVersion: protocolVersion ?? null,
      viewOrigin: origin,
      hostOrigin: bridge.hostOrigin,
      postsTo: bridge.targetOrigin,
      "window.openai": hasOpenAi(),
      serverVersion: config.version,
    };
    const everything = () => ({ ...host.greeting, hostContext: host.context, frame });
    panel.replaceChildren(
      row(
        muted(host.greeting ? "hostContext has each later change merged in." : "No handshake yet."),
        copyJson(everything),
      ),
      element(
        "div",
        { class: "grid" },
        field("hostContext", host.context, 1),
        field("hostCapabilities", hostCapabilities, 1),
        field("hostInfo", hostInfo),
        field("frame", frame),
        otherFields(rest),
      ),
    );
  };
  host.subscribe(show);
  addEventListener("openai:set_globals", show);
  return panel;
}
