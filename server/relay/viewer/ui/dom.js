// Makes and arranges elements. Strings only ever become text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * An element that index.html has.
 * @param {string} selector
 * @param {ParentNode} within
 */
export function find(selector, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`the page lacks ${selector}`);
  return found;
}

/**
 * Sets an element's text, unless that would only disturb a selection.
 * @type {(target: Element, text: string) => void}
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * An element's children, one for each item. The child of an item that stays is left untouched, and so is
 * any selection or focus in it.
 * @template T
 */
export class KeyedList {
  #parent;
  #render;
  /** @type {Map<T, HTMLElement>} */
  #children = new Map();

  /**
   * @param {HTMLElement} parent
   * @param {(item: T) => HTMLElement} render
   */
  constructor(parent, render) {
    this.#parent = parent;
    this.#render = render;
  }

  /** @param {readonly T[]} items */
  show(items) {
    const unclaimed = this.#children;
    this.#children = new Map();
    const wanted = items.map((item) => {
      const child = unclaimed.get(item) ?? this.#render(item);
      unclaimed.delete(item);
      if (!this.#children.has(item)) this.#children.set(item, child);
      return child;
    });
    /** @type {Set<Element>} */
    const kept = new Set(wanted);
    for (const child of [...this.#parent.children]) if (!kept.has(child)) child.remove();
    let next = this.#parent.firstElementChild;
    for (const child of wanted) {
      if (child === next) next = child.nextElementSibling;
      else this.#parent.insertBefore(child, next);
    }
  }
}
