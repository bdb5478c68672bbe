// SPDX-License-Identifier: MIT
// Buttons and fields. A field must always show what the figures were drawn from.

/**
 * Makes any field. After Back, a browser would otherwise put the old value into
 * it, while the figures are drawn afresh from the first one.
 * @template {'input' | 'select'} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 */
function field(tag, attributes) {
	return el(tag, { ...attributes, autocomplete: 'off' });
}

// Safari keeps a page as it was left, yet resets such inputs to their defaults.
addEventListener('pagehide', () => document.querySelectorAll('input').forEach(input => {
	input.defaultValue = input.value;
	input.defaultChecked = input.checked;
}));

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 */
function button(label, action, attributes = {}) {
	const element = el('button', { type: 'button', ...attributes }, label);

	element.addEventListener('click', action);
	return element;
}

/**
 * @param {string} sign
 * @param {string} label what the sign means
 * @param {() => void} action
 */
function signButton(sign, label, action) {
	return button(sign, action, { 'aria-label': label, title: label });
}

/** @param {Child[]} buttons */
const buttonRow = (...buttons) => el('span', { class: 'buttons' }, ...buttons);

/**
 * Radio buttons that look like one control.
 * @template {string} Value
 * @param {string} name
 * @param {[Value, string][]} options
 * @param {Value} chosen
 * @param {(value: Value) => void} choose
 */
function choice(name, options, chosen, choose) {
	return el('div', { class: 'choice', role: 'radiogroup', 'aria-label': name },
		...options.map(([value, label]) => {
			const input = field('input', { type: 'radio', name, value });

			input.checked = value === chosen;
			input.addEventListener('change', () => choose(value));
			return el('label', {}, input, el('span', {}, label));
		}));
}

/**
 * @param {string} name
 * @param {string} label
 * @param {(checked: boolean) => void} change
 */
function checkbox(name, label, change) {
	const input = field('input', { type: 'checkbox', name });

	input.addEventListener('change', () => change(input.checked));
	return el('label', { class: 'check' }, input, label);
}

/**
 * @param {string} placeholder
 * @param {string} label
 * @param {() => void} change
 */
function searchBox(placeholder, label, change) {
	const input = field('input', { type: 'search', placeholder, 'aria-label': label,
		spellcheck: 'false', autocapitalize: 'off' });

	input.addEventListener('input', change);
	return input;
}
