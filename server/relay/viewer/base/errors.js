// The ways that things fail. Any other error is a setback, after which the page tries again.

/** Trying again cannot help. */
export class Fatal extends Error {}

/** A message that no honest peer would send. */
export class Malformed extends Fatal {
  /** @param {string} what */
  constructor(what) {
    super(`malformed message: ${what}`);
  }
}

/** One request has failed, for a reason that can be shown. */
export class Refused extends Error {}

/**
 * @param {unknown} condition
 * @param {string} otherwise
 * @returns {asserts condition}
 */
export function check(condition, otherwise) {
  if (!condition) throw new Malformed(otherwise);
}

/** @param {unknown} error */
export function reasonOf(error) {
  return error instanceof Error ? error.message : String(error);
}
