/** Shows the rows that hold every typed word, one of the pressed verdicts, and any other pressed tag. */

const field = /** @type {HTMLInputElement} */ (document.getElementById("words"));
const buttons = [...document.querySelectorAll("button")];
const rows = [...document.querySelectorAll("[data-tags]")].map((element) => ({
  element,
  text: (element.textContent ?? "").toLowerCase(),
  tags: (element.getAttribute("data-tags") ?? "").split(" "),
}));

function applyFilter() {
  const words = field.value.toLowerCase().split(/\s+/);
  const pressed = buttons.filter((button) => button.getAttribute("aria-pressed") === "true");
  const verdicts = pressed.flatMap((button) => button.dataset.verdict ?? []);
  const required = pressed.flatMap((button) => button.dataset.tag ?? []);
  for (const { element, text, tags } of rows) {
    const matches =
      words.every((word) => text.includes(word)) &&
      required.every((tag) => tags.includes(tag)) &&
      (verdicts.length === 0 || verdicts.some((verdict) => tags.includes(verdict)));
    element.toggleAttribute("hidden", !matches);
  }
  for (const group of document.querySelectorAll("[data-group]")) {
    group.toggleAttribute("hidden", !group.querySelector("[data-tags]:not([hidden])"));
  }
  document.getElementById("none")?.toggleAttribute("hidden", !!document.querySelector("[data-group]:not([hidden])"));
}

field.addEventListener("input", applyFilter);
// A browser puts back what was typed, after a reload or Back, and fires no input event.
addEventListener("pageshow", () => setTimeout(applyFilter));
for (const button of buttons) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", String(button.getAttribute("aria-pressed") !== "true"));
    applyFilter();
  });
}
