// The YAML is the definition. Each control of the form asks the server for one edit of it, and the page follows.
import { isField, morph, on, one } from "./dom.js";
import { applyFilters } from "./forms.js";
import { highlightYAML } from "./highlight.js";
import { ask, fieldsOf, showFaults } from "./server.js";

export function startDesigner() {
  const form = one("#design", HTMLFormElement);
  const yaml = one("#text", HTMLTextAreaElement);
  let saved = yaml.value;
  let queue = Promise.resolve();
  let waiting = 0;
  let typing = 0;
  const highlight = () => one("#highlight", HTMLElement).replaceChildren(...highlightYAML(yaml.value));

  /**
   * @param {string} edit
   * @param {string} value
   */
  async function send(edit, value) {
    const [fields, sent] = [fieldsOf(form), yaml.value];
    fields.set("edit", edit);
    fields.set("value", value);
    const reply = await ask(form.dataset.edits ?? "", fields);
    if (!reply.page) return showFaults(reply.faults ?? []);
    // What was typed meanwhile is newer, and has a request of its own coming.
    if (yaml.value !== sent) return;
    const text = one("#text", HTMLTextAreaElement, reply.page).value;
    document.getElementById("review")?.remove();
    morph(form, one("#design", HTMLFormElement, reply.page), true);
    if (yaml.value !== text) yaml.value = text;
    highlight();
    applyFilters();
    if (edit === "review") one("#review", HTMLDialogElement).showModal();
  }

  /** Each edit is of the text that the one before it gave. */
  function enqueue(edit = "", value = "") {
    clearTimeout(typing);
    waiting++;
    form.setAttribute("aria-busy", "true");
    queue = queue.then(() => send(edit, value)).finally(() => --waiting || form.removeAttribute("aria-busy"));
  }

  on("click", "button[data-edit]", (button) => enqueue(button.dataset.edit, button.getAttribute("value") ?? ""));
  on("change", "[data-edit]", (field) => {
    if (!isField(field)) return;
    enqueue(field.dataset.edit, field.value);
    if (field.hasAttribute("data-clear")) field.value = "";
  });
  on("keydown", "#design input:not([type=checkbox])", (field, event) => {
    if (!(event instanceof KeyboardEvent) || event.key !== "Enter") return;
    // It commits the field, and does not save the model.
    event.preventDefault();
    field.blur();
    field.focus();
  });
  on("done", "#design", () => {
    saved = yaml.value;
  });
  addEventListener("beforeunload", (event) => yaml.value !== saved && event.preventDefault());
  yaml.addEventListener("input", highlight);
  highlight();
  if (!document.getElementById("form")) return;
  yaml.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => enqueue(), 400);
  });
  enqueue();
}
