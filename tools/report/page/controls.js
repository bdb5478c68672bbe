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
addEventListener('pagehide', () => {
	document.querySelectorAll('input').forEach(input => {
		input.defaultValue = input.value;
		input.defaultChecked = input.checked;
	});
	document.querySelectorAll('option').forEach(option => option.defaultSelected = option.selected);
});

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

/** Says what a search found, and steps through that by buttons or its box's Enter. */
class Matches {
	/**
	 * @param {HTMLInputElement} input
	 * @param {(index: number) => void} visit
	 */
	constructor(input, visit) {
		this.visit = visit;
		this.total = 0;
		this.at = -1;
		this.words = el('output', { class: 'found' });
		this.position = el('output', { class: 'position' });
		this.buttons = buttonRow(this.position,
			signButton('‹', 'Previous match', () => this.step(-1)),
			signButton('›', 'Next match', () => this.step(1)));
		this.box = el('div', { class: 'toolbar', hidden: '' }, this.words, this.buttons);
		onKeys(input, { Enter: event => this.step(event.shiftKey ? -1 : 1) });
	}

	/**
	 * @param {string} words empty if there is no search
	 * @param {number} total
	 */
	show(words, total) {
		this.total = total;
		this.box.hidden = !words;
		this.buttons.hidden = !total;
		fill(this.words, words);
		this.mark(-1);
	}

	/** @param {number} at the match that the reader is on, or -1 */
	mark(at) {
		this.at = at;
		fill(this.position, at >= 0 && `${count(at + 1)} of ${count(this.total)}`);
	}

	/** @param {-1 | 1} by */
	step(by) {
		if (!this.total)
			return;
		this.mark((Math.max(this.at, by < 0 ? 0 : -1) + by + this.total) % this.total);
		this.visit(this.at);
	}
}
