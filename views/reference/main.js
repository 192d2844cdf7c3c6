import { byId, readConfig } from "../common/dom.js";
import { addBanner } from "./banners.js";
import { Bridge } from "./bridge.js";
import { checksPanel, problemCount } from "./checks-panel.js";
import { showComparison } from "./comparison.js";
import { showDelivery } from "./delivery.js";
import { answerLifecycle, Handshake } from "./handshake.js";
import { Host } from "./host.js";
import { hostPanel, showHostName } from "./host-panel.js";
import { followHostStyle } from "./host-style.js";
import { Notices } from "./notices.js";
import { Reporter } from "./reporter.js";
import { requestsPanel, toolPanel } from "./request-panels.js";
import { Sizing } from "./sizing.js";
import { markStep } from "./steps.js";
import { addPanel } from "./tabs.js";
import { timelinePanel } from "./timeline.js";

/**
 * What a panel works with.
 * @typedef {{config: any, bridge: Bridge, host: Host, handshake: Handshake, sizing: Sizing, notices: Notices}} View
 */

byId("no-script").remove();
markStep("script", "done");
addEventListener("error", (event) => addBanner("bad", "The view's own script failed.", event.message));

const config = readConfig();
const bridge = new Bridge();
const host = new Host(bridge);
const handshake = new Handshake(bridge, host, config.version);
const sizing = new Sizing(bridge, host);
const view = { config, bridge, host, handshake, sizing, notices: new Notices(bridge, host) };
// A variant's own script gets the view here, before any handler is set.
dispatchEvent(new CustomEvent("debug-server:view", { detail: view }));

const reporter = new Reporter(view);
followHostStyle(host);
showHostName(host);
showDelivery(view, reporter.observer);
showComparison(reporter);
answerLifecycle(bridge, () => reporter.beforeTeardown());
addPanel("timeline", "Timeline", timelinePanel(bridge.log));
addPanel("host", "Host", hostPanel(view));
addPanel("call", "Call tool", toolPanel(view, reporter));
addPanel("requests", "Requests", requestsPanel(view, reporter));
addPanel("checks", ["Checks", problemCount(reporter)], checksPanel(view, reporter));
view.notices.showOwnVariant(config);

// Every handler is in place before the host hears from the view.
host.ready.then(() => sizing.follow());
handshake.start();
