// The labelled fields of an object, from its schema.
import { element } from "../../common/dom.js";
import { brief, isObject } from "../../common/json-text.js";
import { longText } from "../../common/json-view.js";
import { control } from "./controls.js";
import { propertiesOf, typesOf, unwrapped } from "./shape.js";

/** @import { Json } from "../values.js" */
/** @import { Slot } from "./controls.js" */
/** @typedef {{path: string[], control: HTMLElement, error: HTMLElement}} Field */

const DEEPEST = 3;
const MOST_FIELDS = 200;
let lastId = 0;

export class Fields {
  /** @type {Field[]} */
  all = [];
  #root;
  #leftOut = 0;

  /**
   * @param {Json} schema
   * @param {Json} value
   * @param {(value: Json) => void} set
   */
  constructor(schema, value, set) {
    this.#root = schema;
    const rows = this.#rows(unwrapped(schema, schema), value, [], set);
    const remark = rows.length
      ? this.#leftOut > 0 && `The JSON tab has ${this.#leftOut} more.`
      : "The schema lists no fields.";
    this.nodes = [...rows, ...(remark ? [element("p", { class: "muted" }, remark)] : [])];
  }

  /**
   * The innermost field that holds the value at `path`.
   * @param {(string | number)[]} path
   */
  at(path) {
    return this.all.find((field) => field.path.every((key, index) => key === path[index]));
  }

  /**
   * A value that the schema does not list gets a field too, since it will be sent.
   * @param {Json} schema
   * @param {Json} object
   * @param {string[]} path
   * @param {(value: Json) => void} setObject
   * @returns {HTMLElement[]}
   */
  #rows(schema, object, path, setObject) {
    const values = new Map(Object.entries(object));
    const listed = propertiesOf(schema);
    const names = new Set(listed.map(({ name }) => name));
    const others = [...values.keys()].filter((name) => !names.has(name));
    const properties = [...listed, ...others.map((name) => ({ name, schema: {}, required: false }))];
    return properties.flatMap(({ name, required, ...property }) => {
      if (this.all.length >= MOST_FIELDS) {
        this.#leftOut++;
        return [];
      }
      const set = (/** @type {unknown} */ value) => {
        if (value === undefined) values.delete(name);
        else values.set(name, value);
        setObject(Object.fromEntries(values));
      };
      const slot = { root: this.#root, schema: unwrapped(this.#root, property.schema), value: values.get(name) };
      return this.#row({ ...slot, required, set }, [...path, name]);
    });
  }

  /**
   * @param {Slot} slot
   * @param {string[]} path
   */
  #row(slot, path) {
    const { title, description } = slot.schema;
    const id = `field-${++lastId}`;
    const input = this.#group(slot, path) ?? control(slot);
    const label = element(
      "label",
      { id: `${id}-label`, for: id, title: path.join("."), "data-required": slot.required },
      brief(typeof title === "string" && title ? title : path.at(-1), 100),
    );
    const hint = typeof description === "string" && longText(description, 120);
    const error = element("p", { id: `${id}-error`, class: "bad" });
    input.id = id;
    input.setAttribute("aria-describedby", `${id}-error ${id}-hint`);
    if (input.role === "group") input.setAttribute("aria-labelledby", label.id);
    else input.ariaRequired = String(slot.required);
    this.all.push({ path, control: input, error });
    return element(
      "div",
      { class: "field" },
      label,
      input,
      error,
      element("p", { id: `${id}-hint`, class: "muted" }, hint),
    );
  }

  /**
   * @param {Slot} slot
   * @param {string[]} path
   */
  #group({ schema, value = {}, required, set }, path) {
    const hasFields = typesOf(schema).join() === "object" && propertiesOf(schema).length > 0;
    if (!hasFields || !isObject(value) || path.length >= DEEPEST) return undefined;
    const setObject = (/** @type {Json} */ object) => set(required || Object.keys(object).length ? object : undefined);
    return element("div", { class: "stack nested", role: "group" }, this.#rows(schema, value, path, setObject));
  }
}
