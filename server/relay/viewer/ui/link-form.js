// The form that adds another machine's link to the list.

import { reasonOf } from '../base/errors.js';
import { find, setText } from './dom.js';
import { sentence } from './words.js';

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
