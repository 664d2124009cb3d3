/**
 * Finds an element that the page is known to have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 * @returns {T}
 */
export function one(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * Handles an event on whatever matches a selector, now or later.
 * @param {string} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: Event) => unknown} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element ? event.target.closest(selector) : null;
    if (element instanceof HTMLElement) handle(element, event);
  });
}

/**
 * @param {string} tag
 * @param {string} text
 * @param {string} className
 */
export function make(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/**
 * Makes an element like its newer version in place, so that focus, scrolling and what is unfolded stay.
 * @param {Element} old
 * @param {Element} next
 * @param {boolean} fields whether the newer version also knows best what is in the fields
 */
export function morph(old, next, fields = false) {
  if (old.matches("dialog[open]")) return;
  const value = isField(next) ? next.value : "";
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const text = next.getAttribute(name);
    if (["open", "style", "aria-busy"].includes(name) || old.getAttribute(name) === text) continue;
    if (text === null) old.removeAttribute(name);
    else old.setAttribute(name, text);
  }
  let cursor = old.firstChild;
  for (const child of [...next.childNodes]) {
    const twin = twinOf(child, cursor);
    if (!twin) {
      old.insertBefore(child, cursor);
      continue;
    }
    cursor = removeUntil(cursor, twin);
    if (twin instanceof Element && child instanceof Element) morph(twin, child, fields);
    else if (twin.nodeValue !== child.nodeValue) twin.nodeValue = child.nodeValue;
  }
  removeUntil(cursor, null);
  if (fields && isField(old) && old.value !== value && old !== document.activeElement && !old.matches("[type=search], [data-clear]")) old.value = value;
}

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement}
 */
export function isField(element) {
  return element.matches("input, textarea, select");
}

/**
 * @param {Node} node
 * @param {ChildNode | null} from
 */
function twinOf(node, from) {
  const idOf = (/** @type {Node} */ some) => (some instanceof Element && some.getAttribute("id")) || "";
  for (let other = from; other; other = other.nextSibling) {
    if (other.nodeName === node.nodeName && idOf(other) === idOf(node)) return other;
    if (!idOf(node)) break;
  }
  return null;
}

/**
 * Removes siblings, and gives the one after the end.
 * @param {ChildNode | null} from
 * @param {ChildNode | null} end
 */
function removeUntil(from, end) {
  for (let node = from; node && node !== end; ) {
    const after = node.nextSibling;
    node.remove();
    node = after;
  }
  return end?.nextSibling ?? null;
}
