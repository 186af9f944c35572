// The other machines in the list: how each one is, and the form that adds one.

import { element, find, setText } from './dom.js';
import { reasonOf } from './errors.js';
import { age, sentence } from './words.js';

/** @import { Machine } from './machine.js' */

let shown = '';

/**
 * @param {(name: string, href: string) => Promise<void>} add Throws why it cannot.
 */
export function bindLinkForm(add) {
  const dialog = /** @type {HTMLDialogElement} */ (find('#add-dialog'));
  const form = /** @type {HTMLFormElement} */ (find('form', dialog));
  find('#add').onclick = () => dialog.showModal();
  find('#add-cancel').onclick = () => dialog.close();
  dialog.onclose = () => {
    form.reset();
    setText(find('#add-error'), '');
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const field = (/** @type {string} */ name) => String(new FormData(form).get(name)).trim();
    await add(field('name'), field('link')).then(
      () => dialog.close(),
      (error) => setText(find('#add-error'), sentence(reasonOf(error))),
    );
  };
}

/**
 * @param {Machine[]} machines
 * @param {(machine: Machine) => void} remove
 */
export function showMachines(machines, remove) {
  const standings = JSON.stringify(machines.map(({ name, health, trouble }) => [name, health, trouble]));
  // A button that is replaced loses its focus, and any click that is under way.
  if (standings === shown) return;
  shown = standings;
  find('#machines').replaceChildren(
    ...machines.map((machine) => {
      const button = element('button', '', 'Remove');
      button.ariaLabel = `Remove ${machine.name}`;
      button.onclick = () => remove(machine);
      const trouble = machine.trouble && element('p', '', sentence(machine.trouble));
      return element('li', '', element('b', 'name', machine.name), standing(machine), button, trouble);
    }),
  );
}

/** @param {Machine} machine */
function standing({ health, lastSeen }) {
  if (health === 'live') return element('span', 'state working', 'live');
  if (health === 'connecting') return element('span', 'state', 'connecting');
  const sighting = lastSeen === null ? ['never seen'] : ['last seen ', age(lastSeen), ' ago'];
  return element('span', 'state lost', 'unreachable', element('small', '', ' · ', ...sighting));
}
