import { element } from "./dom.js";

/**
 * Copies text, and says whether that worked. A sandbox denies the Clipboard API unless the host grants
 * `clipboard-write`, but mostly still allows the older copy command during a click.
 * @param {string} text
 */
async function copyText(text) {
  let copied = false;
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    copied = true;
  };
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    document.addEventListener("copy", supply);
    document.execCommand("copy");
    document.removeEventListener("copy", supply);
    return copied;
  }
}

/**
 * A button that copies `getText()`. Where copying is denied, it offers the text selected in a field instead.
 * @param {() => string} getText
 */
export function copyButton(getText, label = "Copy") {
  const button = element("button", { type: "button", class: "quiet", "aria-live": "polite", onclick: copy }, label);
  async function copy() {
    const text = getText();
    const copied = await copyText(text);
    button.textContent = copied ? "Copied" : "Denied: press Ctrl+C or ⌘C";
    const restore = () => button.replaceChildren(label);
    if (copied) return void setTimeout(restore, 1500);
    const field = element("textarea", { readonly: true, class: "mono", "aria-label": "Text to copy" }, text);
    field.onblur = () => {
      field.remove();
      restore();
    };
    button.after(field);
    field.focus();
    field.select();
  }
  return button;
}
