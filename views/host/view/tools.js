import { allPages, usableTools } from "../client/listing.js";
import { LIMITS } from "../limits.js";
import { warn } from "../page/notices.js";
import { showViewTools } from "../page/panels.js";
import { asProblem, Cancelled, Problem } from "../problem.js";
import { checkToolResult } from "../results.js";

/** @import { Json } from "../values.js" */
/** @import { Bridge } from "./bridge.js" */

const RELIST_MILLISECONDS = 500;

/** The tools that a view provides. They are kept apart from the server's, and last as long as the view does. */
export class ViewTools {
  #timer = 0;
  #stale = false;

  /**
   * @param {Bridge} bridge
   * @param {Json} appInfo
   */
  constructor(bridge, appInfo) {
    this.bridge = bridge;
    this.owner = `${appInfo.name} ${appInfo.version}`;
  }

  /** Lists them now, or once more after a short while if it has just done so. */
  refresh() {
    this.#stale = true;
    if (this.#timer) return;
    this.#stale = false;
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      if (this.#stale) this.refresh();
    }, RELIST_MILLISECONDS);
    this.#list();
  }

  close() {
    clearTimeout(this.#timer);
    showViewTools("", []);
  }

  async #list() {
    try {
      const listed = await allPages("tools", (params) =>
        this.bridge.request("tools/list", params, LIMITS.viewToolSeconds),
      );
      if (listed.length > LIMITS.viewTools) {
        warn(`The view provides ${listed.length} tools.`, `This host uses the first ${LIMITS.viewTools}.`);
      }
      const tools = [...usableTools(listed.slice(0, LIMITS.viewTools), false).values()];
      showViewTools(
        this.owner,
        tools.map((tool) => ({ tool, call: (args) => this.#call(tool, args) })),
      );
    } catch (thrown) {
      if (!(thrown instanceof Cancelled)) warn(`The view's tools could not be listed. ${asProblem(thrown).message}`);
    }
  }

  /**
   * @param {Json} tool
   * @param {Json} args
   */
  async #call(tool, args) {
    const result = await this.bridge.request(
      "tools/call",
      { name: tool.name, arguments: args },
      LIMITS.viewToolSeconds,
    );
    if (JSON.stringify(result).length > LIMITS.viewToolResultCharacters) {
      throw new Problem(`The result is over this host's limit of ${LIMITS.viewToolResultCharacters} characters.`);
    }
    await checkToolResult(result, tool, "modern");
    return result;
  }
}
