import { startDesigner } from "./designer.js";
import { on, one } from "./dom.js";
import "./forms.js";
import { startEditor } from "./query.js";
import { showFaults } from "./server.js";

/**
 * Keeps a preference where the server can read it.
 * @param {string} name
 * @param {string} value
 */
function remember(name, value) {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs TLS
  document.cookie = `${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

on("click", "#theme", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  remember("cubist_theme", root.dataset.theme);
});

on("click", "[data-open]", (button) => {
  const dialog = one(`#${button.dataset.open}`, HTMLDialogElement);
  dialog.querySelector("[data-faults]")?.replaceChildren();
  dialog.showModal();
});
on("click", "[data-close]", (button) => button.closest("dialog")?.close());

on("click", "[popovertarget]", (button) => {
  const { left, right, bottom } = button.getBoundingClientRect();
  const sides = left < innerWidth / 2 ? `auto auto ${left}px` : `${document.documentElement.clientWidth - right}px auto auto`;
  one(`#${button.getAttribute("popovertarget")}`, HTMLElement).style.inset = `${bottom + 4}px ${sides}`;
});

on("change", "[data-all]", (all) => {
  for (const box of document.querySelectorAll(all.dataset.all ?? "")) {
    if (box instanceof HTMLInputElement) box.checked = all.matches(":checked");
  }
});

on("click", "[data-count]:not([aria-busy])", async (button) => {
  button.setAttribute("aria-busy", "true");
  /** @type {{error?: import("./server.js").Fault, rows: number, columns: {distinct: number}[]}} */
  const counted = await fetch(button.dataset.count ?? "")
    .then((response) => response.json())
    .catch(() => ({ error: { message: "The server cannot be reached." } }));
  button.removeAttribute("aria-busy");
  if (counted.error) return showFaults([counted.error]);
  one("#row-count", HTMLElement).textContent = ` · ${counted.rows.toLocaleString("en")} rows`;
  for (const [i, cell] of document.querySelectorAll("[data-distinct]").entries()) {
    cell.textContent = counted.columns[i].distinct.toLocaleString("en");
  }
});

if (document.body.dataset.project) remember("cubist_project", document.body.dataset.project);
if (document.getElementById("design")) startDesigner();
if (document.getElementById("editor")) startEditor();
