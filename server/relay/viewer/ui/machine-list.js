// How each machine of the list is.

import { element, find } from './dom.js';
import { age, sentence } from './words.js';

/** @import { Machine } from '../model/machine.js' */

let shown = '';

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
      const name = element('b', 'name', machine.name || 'This link');
      return element('li', '', name, standing(machine), machine.name && button, trouble);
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
