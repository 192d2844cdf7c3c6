// What the server asks this view to say and to try, for variants that live in the view or the listing.
import { byId, element } from "../common/dom.js";
import { brief, isObject } from "../common/json-text.js";
import { longText } from "../common/json-view.js";
import { addBanner, banner } from "./banners.js";
import { readView } from "./blocks.js";
import { muted, stack } from "./parts.js";

const NOTICE_KEY = "debug-server/notice";

export class Notices {
  #bridge;
  #host;
  /**
   * A host may deliver the results of the view's own calls too, so a delivered notice acts once.
   * @type {Map<string, HTMLElement>}
   */
  #tried = new Map();

  /**
   * @param {import("./bridge.js").Bridge} bridge
   * @param {import("./host.js").Host} host
   */
  constructor(bridge, host) {
    this.#bridge = bridge;
    this.#host = host;
  }

  /** @param {{variant?: {id: string, summary: string, expect: string}, tryTool?: string}} config */
  showOwnVariant({ variant, tryTool }) {
    if (variant) {
      const expectation = element("p", {}, muted("Expected of a host: "), variant.expect);
      addBanner("info", `The host has mounted the view of ${variant.id}.`, variant.summary, expectation).id = "variant";
    }
    if (tryTool) byId("banners").append(once(this.#tried, `call ${tryTool}`, () => this.#call(tryTool)));
  }

  /** @param {unknown} result one that the host delivered */
  ofDelivered(result) {
    return this.#show(result, this.#tried);
  }

  /** @param {unknown} result the reply to a call that the user made */
  ofRequested(result) {
    return this.#show(result, new Map());
  }

  /**
   * @param {any} result
   * @param {Map<string, HTMLElement>} tried
   */
  #show(result, tried) {
    const notice = result?._meta?.[NOTICE_KEY];
    if (!isObject(notice)) return [];
    const { variant, text, readUri, tryTool } = notice;
    return [
      banner("info", `${brief(variant ?? "Notice")}:`, longText(brief(text ?? "", Infinity))),
      typeof readUri === "string" && once(tried, `read ${readUri}`, () => this.#read(readUri)),
      typeof tryTool === "string" && once(tried, `call ${tryTool}`, () => this.#call(tryTool)),
    ].filter((node) => node !== false);
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  async #ask(method, params) {
    await this.#host.ready;
    return this.#bridge.request(method, params);
  }

  /** @param {string} uri */
  #read(uri) {
    const outcome = stack(muted("Waiting for the host…"));
    this.#ask("resources/read", { uri }).then((reply) => outcome.replaceChildren(readView(reply)));
    const title = element("h2", {}, "Read through the host: ", element("code", {}, brief(uri)));
    return element("section", { class: "card stack", "data-read": true }, title, outcome);
  }

  /** @param {string} name */
  #call(name) {
    const tool = brief(name);
    const node = element("div", { "data-tried": "waiting" }, banner("", `Calling ${tool}.`, "No reply yet."));
    this.#ask("tools/call", { name, arguments: {} }).then(({ result, error }) => {
      const caveat = this.#host.declares("serverTools")
        ? ""
        : " It declares no serverTools, so it may refuse every call.";
      const [outcome, tone, title] =
        error !== undefined
          ? ["refused", "info", `The host refused the view's call to ${tool}, or passed on an error.${caveat}`]
          : result?.isError || !isObject(result)
            ? ["unclear", "warn", `The view's call to ${tool} failed: the host refused it, or the tool did.`]
            : ["allowed", "warn", `The host let the view's call to ${tool} through.`];
      node.dataset.tried = outcome;
      node.replaceChildren(banner(tone, title, element("pre", {}, brief(error ?? result?.content ?? result, 200))));
    });
    return node;
  }
}

/**
 * @param {Map<string, HTMLElement>} tried
 * @param {string} key
 * @param {() => HTMLElement} attempt
 */
function once(tried, key, attempt) {
  const node = tried.get(key) ?? attempt();
  tried.set(key, node);
  return node;
}
