import { element } from "../../common/dom.js";
import { brief } from "../../common/json-text.js";
import { asProblem, Problem } from "../problem.js";
import { validate } from "../schema-check.js";
import { typingFault } from "./controls.js";
import { Fields } from "./fields.js";
import { parseArguments } from "./template.js";

/** @import { Json } from "../values.js" */
/** @import { Mismatch } from "../schema-check.js" */

const CHECK_MILLISECONDS = 400;

/** Edits one JSON object, as a form from its schema or as text. The text is the value, and the form writes into it. */
export class Editor {
  onInput = () => {};
  onTab = () => {};
  /** "form" or "json" */
  tab = "form";
  /** @type {Json} */
  #schema = {};
  /** @type {Fields | undefined} none while the text is not a JSON object */
  #fields;
  /** @type {string | undefined} the text that the form shows */
  #drawn;
  #checking = new AbortController();
  #timer = 0;
  #options;
  #form = element("div", { class: "stack fields" });
  #problems = element("div", { role: "alert" });
  #tabs = Object.entries({ form: "Form", json: "JSON" }).map(([value, label]) =>
    element("button", { type: "button", value, onclick: () => this.#choose(value) }, label),
  );

  /**
   * @param {object} options
   * @param {string} options.label
   * @param {string} options.testid of the text; the tabs and the form add `-form`, `-json` and `-fields`
   * @param {boolean} [options.formats] whether `format` counts
   */
  constructor(options) {
    this.#options = options;
    const { label, testid } = options;
    this.json = element("textarea", { class: "mono", spellcheck: "false", "aria-label": label, "data-testid": testid });
    this.json.addEventListener("input", () => this.#edited());
    // Behind the form the text keeps a size, so that a script can still fill it in.
    this.json.addEventListener("focus", () => this.tab === "form" && this.#fields && this.#choose("json"));
    // A date that is typed in part gives no input event.
    this.#form.addEventListener("focusout", () => this.#typingFaults().length && this.#checkSoon());
    this.#form.dataset.testid = `${testid}-fields`;
    for (const tab of this.#tabs) tab.dataset.testid = `${testid}-${tab.value}`;
    const head = element(
      "div",
      { class: "row" },
      element("b", {}, label),
      element("span", { class: "switch push" }, this.#tabs),
    );
    this.node = element("div", { class: "stack editor" }, head, this.#form, this.json, this.#problems);
    this.#draw();
  }

  get text() {
    return this.json.value;
  }

  /**
   * Changes nothing if both are as they were, so that the focus and the scroll stay.
   * @param {Json} schema
   */
  load(schema, text = this.text) {
    if (text === this.text && JSON.stringify(schema) === JSON.stringify(this.#schema)) return;
    this.#schema = schema;
    if (text !== this.text) this.json.value = text;
    this.#drawn = undefined;
    this.#stopChecking();
    this.#draw();
    this.#mark([]);
  }

  /** @param {string} tab */
  show(tab) {
    this.tab = tab === "json" ? tab : "form";
    this.#draw();
  }

  /** The value on show. Throws a Problem if there is none. */
  read() {
    this.#draw();
    const [fault] = this.#typingFaults();
    if (fault) throw new Problem(fault.text);
    return parseArguments(this.text);
  }

  /**
   * Marks what does not fit the schema.
   * @returns {ReturnType<typeof validate>}
   */
  async check() {
    this.#stopChecking();
    const { signal } = this.#checking;
    const outcome = await this.#validate(signal).catch((thrown) => {
      const { message } = asProblem(thrown);
      return { mismatches: [{ path: [], message, text: message }], whyUnchecked: undefined };
    });
    if (!signal.aborted)
      this.#mark(outcome.mismatches, outcome.whyUnchecked && `Not checked: ${outcome.whyUnchecked}.`);
    return outcome;
  }

  /** Goes to the first field that is marked, or else to the first of all. */
  focus() {
    const field = this.#form.querySelector("[aria-invalid=true]") ?? this.#form;
    const input = field.matches("input, select, textarea") ? field : field.querySelector("input, select, textarea");
    /** @type {HTMLElement} */ (this.#form.hidden ? this.json : (input ?? this.#tabs[0])).focus();
  }

  /**
   * @param {AbortSignal} signal
   * @returns {ReturnType<typeof validate>}
   */
  async #validate(signal) {
    const mismatches = this.#typingFaults();
    if (mismatches.length) return { mismatches };
    return validate(this.#schema, this.read(), { formats: this.#options.formats, signal });
  }

  /** @param {string} tab */
  #choose(tab) {
    const wasMarked = this.node.querySelector("[aria-invalid=true]");
    this.show(tab);
    if (wasMarked || !this.#fields) this.check();
    this.onTab();
  }

  #draw() {
    if (this.#drawn !== this.text && this.tab === "form") this.#drawForm();
    const shown = this.#fields ? this.tab : "json";
    this.#form.hidden = shown !== "form";
    this.node.dataset.tab = shown;
    this.json.tabIndex = shown === "json" ? 0 : -1;
    this.json.ariaHidden = String(shown !== "json");
    for (const tab of this.#tabs) tab.ariaPressed = String(tab.value === shown);
  }

  #drawForm() {
    this.#drawn = this.text;
    const set = (/** @type {Json} */ value) => {
      this.#drawn = this.json.value = JSON.stringify(value, null, 2);
      this.#edited();
    };
    const focused = this.#fields?.all.find(({ control }) => control === document.activeElement);
    try {
      this.#fields = new Fields(this.#schema, parseArguments(this.text), set);
    } catch {
      this.#fields = undefined;
    }
    this.#form.replaceChildren(...(this.#fields?.nodes ?? []));
    if (focused) this.#fields?.at(focused.path)?.control.focus({ preventScroll: true });
  }

  #edited() {
    if (this.#form.hidden) this.tab = "json";
    this.#checkSoon();
    this.onInput();
  }

  #checkSoon() {
    this.#stopChecking();
    this.#timer = setTimeout(() => this.node.isConnected && this.check(), CHECK_MILLISECONDS);
  }

  #stopChecking() {
    clearTimeout(this.#timer);
    this.#checking.abort();
    this.#checking = new AbortController();
  }

  /** @returns {Mismatch[]} */
  #typingFaults() {
    return (this.#form.hidden ? [] : (this.#fields?.all ?? [])).flatMap(({ path, control }) => {
      const message = typingFault(control);
      return message ? [{ path, message, text: `${path.join(".")}: ${message}` }] : [];
    });
  }

  /**
   * @param {Mismatch[]} mismatches
   * @param {string} [remark]
   */
  #mark(mismatches, remark) {
    const fieldOf = (/** @type {Mismatch} */ { path }) => (this.#form.hidden ? undefined : this.#fields?.at(path));
    const owners = mismatches.map(fieldOf);
    for (const field of this.#fields?.all ?? []) {
      field.error.textContent = mismatches[owners.indexOf(field)]?.message ?? "";
      field.control.ariaInvalid = String(owners.includes(field));
    }
    this.json.ariaInvalid = String(mismatches.length > 0);
    const rest = mismatches.filter((_, index) => !owners[index]).slice(0, 5);
    // A marked field may be scrolled out of sight.
    const marked = [...new Set(owners)].flatMap((field) => field?.path.join(".") ?? []).join(", ");
    const texts = [...(marked ? [`See the error at ${brief(marked)}.`] : []), ...rest.map(({ text }) => text)];
    const lines = texts.map((text) => element("p", { class: "bad" }, text));
    this.#problems.replaceChildren(...lines, ...(remark ? [element("p", { class: "muted" }, remark)] : []));
  }
}
