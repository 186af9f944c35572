import js from '@eslint/js';
import globals from 'globals';

const MARKUP_SINKS = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'setHTMLUnsafe', 'srcdoc'];

export default [
  { ignores: ['target/'] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': ['error', { destructuring: 'all' }] },
  },
  {
    files: ['server/relay/viewer/**/*.js'],
    languageOptions: { globals: globals.browser },
    rules: {
      'no-restricted-properties': [
        'error',
        ...MARKUP_SINKS.map((property) => ({ property, message: 'What a host sends must stay text.' })),
      ],
    },
  },
  // The tests run in Node, and hand some of their functions to the page.
  {
    files: ['tests/browser/**', '{benches,scripts}/*.js'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
