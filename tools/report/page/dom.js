// SPDX-License-Identifier: MIT
// Building blocks. Strings only ever become text nodes, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Child[]} children */
function nodes(children) {
	return children.flatMap(/** @returns {(Node | string)[]} */ child =>
		!child ? [] : [typeof child === 'string' ? printable(child) : child]);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
function el(tag, attributes, ...children) {
	const element = document.createElement(tag);

	for (const [key, value] of Object.entries(attributes))
		element.setAttribute(key, printable(value));
	element.append(...nodes(children));
	return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
function fill(element, ...children) {
	element.replaceChildren(...nodes(children));
}

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** What the ids of the sections in the document begin with. sheets.js sets it. */
let sectionPrefix = '';

/** @param {string} section */
const sectionAddress = section => `#${sectionPrefix}${section}`;

/** @param {string} name a custom property of the style sheet, less its dashes */
function themeColor(name) {
	return getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
}

/** @param {() => void} redraw */
function onThemeChange(redraw) {
	matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);
}

/**
 * The name that each cut one stands for.
 * @type {Map<string, string>}
 */
const cutNames = new Map();

/**
 * A name from the host. A very long one is cut, and whole in its tooltip, unless it
 * would then look like another.
 * @param {string} name
 */
function named(name) {
	const letters = [...name], cut = `${letters.slice(0, 119).join('')}…`;

	if (letters.length <= 120 || (cutNames.get(cut) ?? name) !== name)
		return el('code', {}, name || '""');
	cutNames.set(cut, name);
	return el('code', { title: name }, cut);
}

/** @param {Child[]} children */
const strong = (...children) => el('strong', {}, ...children);
/** @param {Child[]} children */
const hint = (...children) => el('p', { class: 'hint' }, ...children);
/** @param {Child[]} children */
const caution = (...children) => el('p', { class: 'caution' }, ...children);
/** @param {Child[]} children */
const controls = (...children) => el('div', { class: 'toolbar' }, ...children);

/**
 * Words that depend on how the reader points. The style sheet shows one of them.
 * @param {string} mouse
 * @param {string} touch
 */
function byDevice(mouse, touch) {
	return el('span', {}, el('span', { class: 'for-mouse' }, mouse),
		el('span', { class: 'for-touch' }, touch));
}

/**
 * What a section without data shows. Odd parts of the advice are code.
 * @param {string} lack
 * @param {string} advice with `code` in backquotes; never a name from the host
 */
function absent(lack, advice) {
	return el('p', { class: 'absent' }, strong(lack), ' ',
		...advice.split('`').map((part, i) => i % 2 ? named(part) : part));
}

/** @param {[label: string, value: string][]} items */
function tiles(items) {
	return el('dl', { class: 'tiles' }, ...items.map(([label, value]) =>
		el('div', {}, el('dt', {}, label), el('dd', {}, value))));
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, (event: KeyboardEvent) => void>} actions by the name of the key
 */
function onKeys(element, actions) {
	element.addEventListener('keydown', event => {
		if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key])
			return;
		event.preventDefault();
		actions[event.key](event);
	});
}

/**
 * Scrolls a box just enough to show a stretch of its content.
 * @param {HTMLElement} box
 * @param {number} top
 * @param {number} height
 */
function reveal(box, top, height) {
	box.scrollTop = clamp(box.scrollTop, top + height - box.clientHeight, top);
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
	return Math.max(low, Math.min(high, value));
}
