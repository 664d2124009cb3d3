import { make, one } from "./dom.js";

/** @typedef {{message: string, detail?: string, hint?: string, line?: number}} Fault */
/** @typedef {{page?: Document, file?: Blob, location?: string, notice?: string, await?: string, faults?: Fault[], loggedOut?: boolean}} Reply */

/**
 * Gets a page, or posts a form. It does not throw: a failure is a reply with faults.
 * @param {string} url
 * @param {URLSearchParams} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
export async function ask(url, body, signal) {
  try {
    const response = await fetch(url, { method: body ? "POST" : "GET", headers: { "Cubist-Script": "1" }, body, signal });
    const type = response.headers.get("Content-Type") ?? "";
    if (response.status === 401) return { loggedOut: true, faults: [{ message: "Your login has ended.", hint: "Log in again in another tab to keep what is on this page." }] };
    if (type.startsWith("text/html")) return { page: new DOMParser().parseFromString(await response.text(), "text/html") };
    if (type.startsWith("text/csv")) return { file: await response.blob() };
    if (type.startsWith("application/json")) return await response.json();
    return { faults: [{ message: await response.text() }] };
  } catch {
    return { faults: [{ message: signal?.aborted ? "The query was cancelled." : "The server cannot be reached." }] };
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {Element | null} button
 */
export function fieldsOf(form, button = null) {
  const fields = new URLSearchParams();
  for (const [name, value] of new FormData(form)) fields.append(name, String(value));
  if (button instanceof HTMLButtonElement && button.name) fields.append(button.name, button.value);
  return fields;
}

const toast = one("#toast", HTMLElement);
let toastTimer = 0;

/** @param {HTMLElement[]} parts */
function showToast(parts, seconds = 5) {
  toast.replaceChildren(...parts);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), seconds * 1000);
}

/** @param {string} text */
export function tell(text) {
  showToast([make("p", text)]);
}

/**
 * @param {Fault[]} faults
 * @param {Element | null} place where they go, if not in a toast
 */
export function showFaults(faults, place = null) {
  const boxes = faults.map((fault) => {
    const box = make("div", "", "fault");
    box.setAttribute("role", "alert");
    box.append(make("strong", fault.message));
    if (fault.detail) box.append(make("pre", fault.detail));
    if (fault.hint) box.append(make("p", fault.hint));
    return box;
  });
  if (place) place.replaceChildren(...boxes);
  else showToast(boxes, 15);
}
