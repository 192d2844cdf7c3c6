import { badge, element } from "../common/dom.js";
import { compactJson, count, isObject, jsonText } from "../common/json-text.js";
import { jsonView } from "../common/json-view.js";
import { blocksView } from "./blocks.js";
import { copyJson, field, lengthOf, otherFields, row } from "./parts.js";

/**
 * A tool result, or whatever came in its place.
 * @param {unknown} result
 * @param {import("./bridge.js").Bridge} bridge
 * @param {import("../common/dom.js").Child[]} title
 * @returns {Node[]}
 */
export function resultView(result, bridge, ...title) {
  const size = element("span", { class: "muted push", title: "As compact JSON" }, lengthOf(compactJson(result)));
  /** @param {Node[]} badges */
  const heading = (...badges) =>
    row(
      ...title,
      ...badges,
      size,
      copyJson(() => result),
    );
  if (!isObject(result)) return [heading(badge("not an object", "warn")), jsonView(result)];

  const { content, structuredContent, _meta, isError, ...rest } = result;
  const errorTone = isError === true ? "bad" : isError === undefined || isError === false ? "" : "warn";
  const isList = Array.isArray(content);
  return [
    heading(
      isList ? badge(count(content.length, "block")) : badge("content is not an array", "warn"),
      badge(`isError: ${isError === undefined ? "absent" : jsonText(isError, { limit: 40 })}`, errorTone),
    ),
    isList ? blocksView(content, bridge) : field("content", content),
    element(
      "div",
      { class: "grid" },
      field("structuredContent", structuredContent, 1),
      field("_meta", _meta),
      otherFields(rest),
    ),
  ];
}
