// SPDX-License-Identifier: MIT
// A report on several processes has a sheet for them all, and one for each of the largest.
// The address's fragment says which is in the document, so links and Back need no help.

/** @param {number} process */
const prefixOf = process => `process-${process}-`;

/**
 * Where a section of a process's own report is, if the file has that.
 * @param {Report} report
 * @param {number} process
 * @param {string} section
 */
function ownAddress({ reports }, process, section) {
	return reports?.some(own => own.process === process) ? `#${prefixOf(process)}${section}` : undefined;
}

/**
 * Makes a copy of the empty page into that for all the processes.
 * @param {HTMLElement} nav
 * @param {HTMLElement} body
 */
function furnishFamily(nav, body) {
	for (const id of ['account', 'pauses', 'pages', 'overhead']) {
		nav.querySelector(`[href="#${id}"]`)?.remove();
		body.querySelector(`#${id}`)?.remove();
	}
	nav.querySelector('a')?.after(el('a', { href: '#processes' }, 'Processes'));
	body.querySelector('#findings')?.after(el('section', { id: 'processes' }, el('h2', {}, 'Processes')));
	body.querySelector('#memory h2')?.replaceChildren('Memory by process');
}

/**
 * Likewise for one of them, whose sections need addresses of their own.
 * @param {HTMLElement} nav
 * @param {HTMLElement} body
 * @param {string} prefix
 */
function furnishProcess(nav, body, prefix) {
	nav.querySelectorAll('a').forEach(link => link.setAttribute('href', `#${prefix}${link.hash.slice(1)}`));
	body.querySelectorAll('section').forEach(section => section.id = prefix + section.id);
	nav.querySelector('b')?.replaceWith(el('a', { href: '#processes', class: 'up', 'aria-label': 'All processes' },
		'←', el('span', {}, ' All processes')));
}

/** After Back, a browser may go to the section that the address names, not to where the reader was. */
function keepPlaces() {
	/** @type {Map<number, number>} */
	const places = new Map();
	const currentEntry = () => {
		if (history.state === null)
			history.replaceState(Math.random(), '');
		return /** @type {number} */ (history.state);
	};
	let entry = currentEntry();

	addEventListener('popstate', () => {
		places.set(entry, scrollY);
		entry = currentEntry();
	});
	addEventListener('hashchange', () => scrollTo(scrollX, places.get(entry) ?? scrollY));
}

/**
 * Each sheet is drawn when it is first wanted, and keeps its zoom and order while away.
 * @param {Report} report
 * @param {(report: Report) => void} draw fills the sections that are in the document
 */
function showSheets(report, draw) {
	let shown = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('nav, main')]);
	const empty = shown;
	/** @type {Map<Report, HTMLElement[]>} */
	const sheets = new Map();
	const follow = () => {
		const own = report.reports?.find(({ process }) => location.hash.startsWith(`#${prefixOf(process)}`));
		const wanted = own ?? report, known = sheets.get(wanted);

		if (known === shown)
			return;
		const parts = known ?? empty.map(part => /** @type {HTMLElement} */ (part.cloneNode(true)));

		shown.forEach((part, i) => part.replaceWith(parts[i]));
		sheets.set(wanted, shown = parts);
		sectionPrefix = own ? prefixOf(own.process) : '';
		document.title = titleOf(wanted);
		if (known) {
			// The window may have changed while its charts had no size.
			dispatchEvent(new Event('resize'));
			return;
		}
		if (own)
			furnishProcess(parts[0], parts[1], sectionPrefix);
		else
			furnishFamily(parts[0], parts[1]);
		draw(wanted);
	};

	keepPlaces();
	// This comes before the browser scrolls to the section.
	addEventListener('popstate', follow);
	follow();
}
