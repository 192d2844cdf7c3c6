// The reader's choice of light or dark, which outlasts a reload and reaches their other tabs.
const THEME = "debug-server-theme";

function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
}

/** @param {HTMLElement} button */
export function startTheme(button) {
  button.onclick = () => {
    const chosen = localStorage.getItem(THEME);
    const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem(THEME, isDark ? "light" : "dark");
    applyTheme();
  };
  addEventListener("storage", applyTheme);
  applyTheme();
}
