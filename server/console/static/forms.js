// Posts forms without leaving the page, so that a refusal loses nothing that was typed, and keeps live pages current.
import { morph, on, one } from "./dom.js";
import { ask, fieldsOf, showFaults, tell } from "./server.js";

const main = one("main", HTMLElement);
let [refreshes, shown] = [0, 0];

/** @param {Document} page */
function show(page) {
  // The query page keeps its editor and its result.
  const part = document.getElementById("library") ?? main;
  morph(part, one(`#${part.id}`, HTMLElement, page));
  applyFilters();
}

export function applyFilters() {
  for (const input of document.querySelectorAll("input[data-filter]")) {
    const wanted = input instanceof HTMLInputElement ? input.value.trim().toLowerCase() : "";
    for (const item of document.querySelectorAll(input.getAttribute("data-filter") ?? "")) {
      item.toggleAttribute("hidden", !item.textContent?.toLowerCase().includes(wanted));
    }
  }
}

async function refresh() {
  const turn = ++refreshes;
  const reply = await ask(location.pathname + location.search);
  if (turn < shown) return;
  shown = turn;
  if (reply.loggedOut) location.reload();
  else if (reply.page) show(reply.page);
  else showFaults(reply.faults ?? []);
}

async function stayLive() {
  if (!document.hidden && document.getSelection()?.isCollapsed) await refresh();
  setTimeout(stayLive, document.querySelector(".badge.running, .badge.pending, .badge.building") ? 700 : 3000);
}

/** @param {HTMLElement} button */
function confirmed(button) {
  const dialog = one("#confirm", HTMLDialogElement);
  one("#question", HTMLElement).textContent = button.dataset.confirm ?? "";
  one("[value=yes]", HTMLElement, dialog).textContent = button.getAttribute("aria-label") ?? button.textContent;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} button
 */
async function submit(form, button) {
  // A live page may change the form while the question is open.
  const [action, fields] = [form.getAttribute("action") ?? "", fieldsOf(form, button)];
  if (button.closest(":popover-open")) one(":popover-open", HTMLElement).hidePopover();
  if (button.hasAttribute("aria-busy") || (button.dataset.confirm && !(await confirmed(button)))) return;
  button.setAttribute("aria-busy", "true");
  await follow(await ask(action, fields), form, button.closest("dialog"));
  button.removeAttribute("aria-busy");
}

/**
 * Shows what came of posting a form.
 * @param {import("./server.js").Reply} reply
 * @param {HTMLFormElement} form
 * @param {HTMLDialogElement | null} dialog
 */
async function follow(reply, form, dialog) {
  const faults = (dialog ?? form).querySelector("[data-faults]");
  faults?.replaceChildren();
  if (reply.faults) return showFaults(reply.faults, faults);
  form.dispatchEvent(new CustomEvent("done", { bubbles: true, detail: reply }));
  if (reply.location) {
    sessionStorage.setItem("notice", reply.notice ?? "");
    return location.assign(reply.location);
  }
  if (reply.file) {
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(reply.file), download: "query.csv" });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    return;
  }
  dialog?.close();
  if (dialog) form.reset();
  if (reply.page) show(reply.page);
  else await refresh();
  if (reply.notice) tell(reply.notice);
}

on("submit", "form[method=post]:not(#editor)", (form, event) => {
  event.preventDefault();
  if (form instanceof HTMLFormElement && event instanceof SubmitEvent) submit(form, event.submitter ?? form);
});
on("input", "[data-filter]", applyFilters);

const notice = sessionStorage.getItem("notice");
sessionStorage.removeItem("notice");
if (notice) tell(notice);
if (document.querySelector("[data-auto]")) one("[data-auto]", HTMLElement).click();
if (document.querySelector("[data-live]")) setTimeout(stayLive, 700);
