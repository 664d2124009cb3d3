import { morph, on, one } from "./dom.js";
import { applyFilters } from "./forms.js";
import { highlightSQL } from "./highlight.js";
import { ask, fieldsOf, showFaults } from "./server.js";

export function startEditor() {
  const form = one("#editor", HTMLFormElement);
  const sql = one("#sql", HTMLTextAreaElement);
  const result = one("#result", HTMLElement);
  const cancel = one("#cancel", HTMLElement);
  /** @type {AbortController | null} */
  let running = null;
  let last = "";

  function changed() {
    one("#highlight", HTMLElement).replaceChildren(...highlightSQL(sql.value), "\n");
    one("#saved-sql", HTMLInputElement).value = sql.value;
  }

  /** @param {string} text */
  async function run(text) {
    running?.abort();
    const [mine, fields] = [new AbortController(), fieldsOf(form)];
    [running, last, cancel.hidden] = [mine, text, false];
    fields.set("sql", text);
    result.setAttribute("aria-busy", "true");
    const reply = await ask(form.getAttribute("action") ?? "", fields, mine.signal);
    if (running !== mine) return;
    cancel.hidden = true;
    result.removeAttribute("aria-busy");
    if (!reply.page) return showFaults(reply.faults ?? [], result);
    for (const part of [result, one("#library", HTMLElement)]) morph(part, one(`#${part.id}`, HTMLElement, reply.page));
    applyFilters();
    const [position, start] = [Number(result.dataset.position), sql.value.indexOf(text)];
    if (position > 0 && start >= 0) {
      const at = start + [...text].slice(0, position - 1).join("").length;
      sql.focus();
      sql.setSelectionRange(at, at);
    }
  }

  /**
   * Runs the last query again once a job has ended, unless another has been run meanwhile.
   * @param {string} job the job's page
   */
  async function runAfter(job) {
    const before = running;
    result.setAttribute("aria-busy", "true");
    while (running === before) {
      const { page } = await ask(job);
      const state = page?.getElementById("head")?.dataset.state;
      if (running !== before) return;
      if (state === "finished") return run(last);
      if (state !== "pending" && state !== "running") {
        result.removeAttribute("aria-busy");
        return showFaults([{ message: `The build is ${state ?? "out of reach"}.`, detail: page?.querySelector("#job-fault strong")?.textContent ?? "", hint: "See Jobs." }], result);
      }
      await new Promise((resolve) => setTimeout(resolve, 400));
    }
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run(sql.value.slice(sql.selectionStart, sql.selectionEnd).trim() || sql.value);
  });
  sql.addEventListener("input", changed);
  sql.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit());
  cancel.addEventListener("click", () => running?.abort());
  on("done", ".remedy", (_, event) => event instanceof CustomEvent && runAfter(event.detail.await));
  on("click", "[data-insert], [data-load]", (button) => {
    if (button.dataset.load) sql.value = button.dataset.load;
    else sql.setRangeText(button.dataset.insert ?? "", sql.selectionStart, sql.selectionEnd, "end");
    sql.focus();
    changed();
  });
  changed();
}
