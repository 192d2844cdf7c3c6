import { element } from "../common/dom.js";

/**
 * A property of a flat JSON schema. The type `json` is ours: text that is parsed.
 * @typedef {{type?: string, enum?: unknown[], default?: unknown, description?: string}} Property
 */

/**
 * Fields for a flat schema. It is no <form>, which a sandbox without `allow-forms` would not submit.
 * Ranges go unchecked, so that a bad argument can be tried on the server.
 * @param {Record<string, Property>} properties
 * @param {() => void} submit called on Enter
 */
export function schemaForm(properties, submit) {
  const fields = Object.entries(properties).map(([name, property]) => ({
    name,
    property,
    input: inputFor(name, property),
  }));
  const labels = fields.map(({ name, property: { description, type }, input }) =>
    element(
      "label",
      { title: description, class: type },
      element("code", {}, name),
      input,
      description && element("small", { class: "muted" }, description),
    ),
  );
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => event.key === "Enter" && event.target instanceof HTMLInputElement && submit();
  return {
    node: element("div", { class: "fields", onkeydown }, labels),
    /** @returns {Record<string, any>} with no key for an empty field; throws for one that cannot be read */
    values: () =>
      Object.fromEntries(
        fields
          .map(({ name, property, input }) => [name, read(name, property, input)])
          .filter(([, value]) => value !== undefined),
      ),
  };
}

/**
 * @param {string} name
 * @param {Property} property
 */
function inputFor(name, { type, enum: choices, default: initial }) {
  const common = { name, "aria-label": name, spellcheck: "false" };
  if (choices) {
    const options = choices.map((choice) => element("option", { selected: choice === initial }, String(choice)));
    return element("select", common, options);
  }
  if (type === "boolean") return element("input", { ...common, type: "checkbox", checked: initial === true });
  if (type === "json") return element("textarea", { ...common, class: "mono", rows: 2 }, JSON.stringify(initial));
  if (type === "integer" || type === "number") {
    return element("input", { ...common, type: "number", step: "any", value: String(initial ?? "") });
  }
  return initial
    ? element("input", { ...common, value: String(initial) })
    : element("textarea", { ...common, rows: 1 });
}

/**
 * @param {string} name
 * @param {Property} property
 * @param {any} input
 */
function read(name, { type, enum: choices }, input) {
  if (choices) return choices[input.selectedIndex];
  if (type === "boolean") return input.checked;
  if (input.validity.badInput) throw new Error(`${name} is not a number.`);
  if (input.value === "") return undefined;
  if (input.type === "number") return input.valueAsNumber;
  try {
    return type === "json" ? JSON.parse(input.value) : input.value;
  } catch (error) {
    throw new Error(`${name} is not JSON. ${error}`);
  }
}
