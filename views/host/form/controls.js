// One control for each kind of value. A control that cannot show the value exactly gives way to a JSON field.
import { element } from "../../common/dom.js";
import { choicesOf, isSecret, typesOf, unwrapped } from "./shape.js";

/** @import { Json } from "../values.js" */
/** @import { Choice } from "./shape.js" */
/**
 * @typedef {object} Slot
 * @property {unknown} root the whole schema
 * @property {Json} schema
 * @property {any} value undefined if it is left out
 * @property {boolean} required
 * @property {(value: unknown) => void} set
 */

const MOST_CHOICES = 1000;
const MOST_ROWS = 8;
/** @type {Record<string, Json>} */
const FORMATS = {
  date: { type: "date" },
  email: { type: "email" },
  uri: { type: "url", placeholder: "https://example.com/" },
  "date-time": { placeholder: "2026-01-31T09:30:00Z" },
};
const YES_OR_NO = [true, false].map((value) => ({ value, label: String(value) }));

/** @type {(first: unknown, second: unknown) => boolean} */
const isSame = (first, second) => JSON.stringify(first) === JSON.stringify(second);

/**
 * @param {Slot} slot
 * @returns {HTMLElement}
 */
export function control(slot) {
  return typedControl(slot) ?? jsonField(slot);
}

/** @param {Slot} slot */
function typedControl(slot) {
  const choices = choicesOf(slot.schema);
  if (choices.length > 0 && choices.length <= MOST_CHOICES) return menu(slot, choices);
  const [type, otherType] = typesOf(slot.schema);
  if (otherType) return undefined;
  if (type === "string") return textField(slot);
  if (type === "number" || type === "integer") return numberField(slot);
  if (type === "array") return checkboxes(slot, choicesOf(unwrapped(slot.root, slot.schema.items)));
  if (type !== "boolean") return undefined;
  // A checkbox cannot say "left out".
  const isAlwaysSent = typeof slot.value === "boolean" && (slot.required || slot.schema.default !== undefined);
  return isAlwaysSent ? checkbox(slot.value, slot.set) : menu(slot, YES_OR_NO);
}

/**
 * @param {Slot} slot
 * @param {Choice[]} choices
 */
function menu({ value, required, set }, choices) {
  const all = [...(required && value !== undefined ? [] : [{ value: undefined, label: "(not set)" }]), ...choices];
  const chosen = all.find((choice) => isSame(choice.value, value)) ?? { value, label: JSON.stringify(value) };
  if (!all.includes(chosen)) all.push(chosen);
  return element(
    "select",
    { onchange: ({ target }) => set(all[target.selectedIndex].value) },
    all.map((choice) => element("option", { selected: choice === chosen }, choice.label)),
  );
}

/**
 * @param {boolean} checked
 * @param {(checked: boolean) => void} set
 */
function checkbox(checked, set) {
  return element("input", { type: "checkbox", checked, onchange: ({ target }) => set(target.checked) });
}

/**
 * @param {Slot} slot
 * @param {Choice[]} choices
 */
function checkboxes({ value, required, set }, choices) {
  const isIn = (/** @type {Choice} */ choice) =>
    Array.isArray(value) && value.some((each) => isSame(each, choice.value));
  const chosen = new Set(choices.filter(isIn));
  const isExact = value === undefined || (Array.isArray(value) && value.length === chosen.size);
  if (!choices.length || choices.length > MOST_CHOICES || !isExact) return undefined;
  const box = (/** @type {Choice} */ choice) =>
    checkbox(chosen.has(choice), (checked) => {
      chosen[checked ? "add" : "delete"](choice);
      const values = choices.filter((each) => chosen.has(each)).map((each) => each.value);
      set(values.length || required ? values : undefined);
    });
  return element(
    "div",
    { class: "row", role: "group" },
    choices.map((choice) => element("label", { class: "choice" }, box(choice), choice.label)),
  );
}

/** @param {Slot} slot */
function textField(slot) {
  const { schema, value } = slot;
  if (typeof (value ?? "") !== "string") return undefined;
  const attributes = isSecret(schema) ? { type: "password" } : FORMATS[String(schema.format)];
  const isLong = value?.includes("\n") || value?.length > 80;
  const field = isLong && !attributes ? textArea(value) : element("input", { autocomplete: "off", ...attributes });
  return bound(field, slot, value ?? "", (text) => text);
}

/** @param {Slot} slot */
function numberField(slot) {
  const { schema, value } = slot;
  if (typeof (value ?? 0) !== "number") return undefined;
  const step = typesOf(schema)[0] === "integer" ? 1 : "any";
  const [min, max] = [schema.minimum, schema.maximum].map((bound) => Number.isFinite(bound) && bound);
  return bound(element("input", { type: "number", step, min, max }), slot, String(value ?? ""), Number);
}

/** @param {Slot} slot */
function jsonField(slot) {
  const text = JSON.stringify(slot.value, null, 2) ?? "";
  const field = textArea(text);
  field.placeholder = "JSON";
  bound(field, slot, text, JSON.parse);
  return field;
}

/** @param {string} text */
function textArea(text) {
  return element("textarea", {
    class: "mono",
    spellcheck: "false",
    rows: Math.min(text.split("\n").length + 1, MOST_ROWS),
  });
}

/**
 * Shows `text` in the field, and sets the slot from what is typed. An empty field leaves the value out.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {Slot} slot
 * @param {string} text
 * @param {(text: string) => unknown} parse
 */
function bound(field, { value, set }, text, parse) {
  field.value = text;
  if (field.value !== text) return undefined;
  const { placeholder } = field;
  if (!text && value !== undefined) field.placeholder = JSON.stringify(value);
  field.addEventListener("input", () => {
    field.placeholder = placeholder;
    field.setCustomValidity("");
    try {
      set(field.value ? parse(field.value) : undefined);
    } catch {
      field.setCustomValidity("This is not valid JSON.");
      set(undefined);
    }
  });
  return field;
}

/**
 * Why what is typed in a control is no value at all, if that is so.
 * @param {HTMLElement} field
 */
export function typingFault(field) {
  const { validity, validationMessage, type } = /** @type {HTMLInputElement} */ (field);
  if (validity?.badInput) return type === "date" ? "This is not a complete, real date." : "This is not a number.";
  return validity?.customError ? validationMessage : "";
}
