// SPDX-License-Identifier: MIT
// The census: a page map with its filter, and the types or functions that pin pages.

/** @type {Record<string, (a: Page, b: Page) => number>} */
const PAGE_ORDERS = {
	address: (a, b) => a[0] - b[0] || a[1] - b[1],
	occupancy: (a, b) => occupancyOf(a) - occupancyOf(b),
	size: (a, b) => a[3] - b[3] || occupancyOf(a) - occupancyOf(b),
};

/**
 * Why the figures may be off.
 * @param {Census} census
 */
function censusDoubts({ pagesLost, pagesInvalid, threadsMissing, pagesDoubtful, assumed }) {
	const doubts = [];

	if (pagesLost)
		doubts.push(`The census lacks ${counted(pagesLost, 'page')}: raise the option census-space.`);
	if (pagesInvalid)
		doubts.push(`The host's figures made no sense for ${counted(pagesInvalid, 'page')}.`);
	if (threadsMissing)
		doubts.push(`The census lacks ${counted(threadsMissing, 'thread')} that reached no safepoint.`);
	if (pagesDoubtful)
		doubts.push(`A later sweep listed ${counted(pagesDoubtful, 'page')} as empty, which means ` +
			'unchanged or dead. The earlier listing counts, so live bytes may be overstated.');
	if (assumed?.shortPages && assumed.likelySize < assumed.size)
		doubts.push(`The slot counts contradict a page size of ${bytes(assumed.size)}, ` +
			`so waste is overstated. Try --page-size=${assumed.likelySize}.`);
	else if (assumed?.shortPages)
		doubts.push(`Fewer slots than fit in ${bytes(assumed.size)} are listed for ` +
			`${counted(assumed.shortPages, 'page')}. Check the file, and --page-size.`);
	return doubts;
}

/**
 * @param {Page} page
 * @param {Map<number, string>} names
 * @param {Set<number>} wanted the types to list first
 * @returns {Child[]}
 */
function pageWords(page, names, wanted) {
	const [, , size, objectSize, objects] = page;
	// A page of mixed sizes has a slot for each byte.
	const mixed = objectSize === 1, kinds = [];

	for (let i = PAGE_TYPES; i < page.length; i += 2)
		kinds.push([page[i], page[i + 1]]);
	kinds.sort((a, b) => +wanted.has(b[0]) - +wanted.has(a[0]) || b[1] - a[1]);
	return [
		el('span', {}, named(addressOf(page)), ` · ${bytes(size)} · `, strong(objects ?
			`${percent(objects * objectSize, size)} full` : 'empty'),
		objects > 0 && (mixed ? ` · ${bytes(objects)} live` :
			` · ${counted(objects, 'object')} of ${bytes(objectSize)}`)),
		el('span', {}, ...kinds.slice(0, 4).flatMap(([type, number], i) =>
			[i > 0 && ', ', mixed ? `${bytes(number)} of ` : `${count(number)} × `,
				named(names.get(type) ?? '')]),
		kinds.length > 4 && `, and ${counted(kinds.length - 4, 'more type')}`),
	];
}

/**
 * Picks the pages that hold one of some types; if `alone`, no other type.
 * @param {Set<number>} types
 * @param {boolean} alone
 * @returns {(page: Page) => boolean}
 */
function pageFilter(types, alone) {
	return page => {
		if (alone && page.length !== PAGE_TYPES + 2)
			return false;
		for (let i = PAGE_TYPES; i < page.length; i += 2) {
			if (types.has(page[i]))
				return true;
		}
		return false;
	};
}

/**
 * @param {Page[]} pages
 * @param {string} noun
 */
function pagesSummary(pages, noun) {
	const size = pages.reduce((sum, page) => sum + page[2], 0);
	const live = pages.reduce((sum, page) => sum + page[3] * page[4], 0);

	return pages.length ? `${counted(pages.length, noun)} of ${bytes(size)} in all, ` +
		`${percent(live, size)} full.` : 'No page matches.';
}

function occupancyLegend() {
	/** @type {(color: string, label: string) => HTMLElement} */
	const key = (color, label) => el('span', { class: 'key' },
		el('i', { class: 'area', style: `color: var(--${color})` }), label);

	return el('div', { class: 'legend' }, key('empty', 'empty'),
		...['under 20% full', '20–40%', '40–60%', '60–80%', '80–100%']
			.map((label, i) => key(`full-${i}`, label)));
}

/**
 * @typedef {{id: number, name: string}} Chosen
 * @typedef {(ids: Set<number>) => HTMLElement[]} Lists shows the rows of some types
 */

/**
 * @param {PageEstimate} estimate
 * @param {(value: number) => string} format
 */
function withInterval({ value, low, high }, format) {
	return format(low) === format(high) ? format(value) :
		`${format(value)} (${format(low)} to ${format(high)})`;
}

/**
 * @param {PageSample} sample
 * @param {(type: Chosen) => void} pick
 * @returns {Lists}
 */
function pinnerLists({ functions, stacks }, pick) {
	/** @type {(heading: string, key: (one: Pinner) => PageEstimate, format: typeof count) => Column<Pinner>} */
	const column = (heading, key, format) =>
		numberColumn(heading, one => key(one).value, (_, one) => withInterval(key(one), format));
	const figures = [
		column('Pinned waste', one => one.waste, bytes),
		column('Pinned pages', one => one.pages, count),
		column('Live', one => one.live, bytes),
		column('Objects', one => one.objects, count),
	];
	/** @type {SortedTable<Pinner>} */
	const byFunction = new SortedTable('Functions', [textColumn('Function', one => one.name,
		one => button(named(one.name), () => pick(one), { class: 'link' })), ...figures], 1);
	/** @type {SortedTable<Pinner>} */
	const byStack = new SortedTable('Their stacks',
		[textColumn('Stack', one => one.name, one => named(one.name)), ...figures], 1);
	const worst = [...stacks].sort((a, b) => b.waste.value - a.waste.value);

	return ids => [byFunction.show(functions.filter(one => ids.has(one.id))),
		el('h3', {}, 'Their stacks'), byStack.show(worst.filter(one => ids.has(one.id)))];
}

/**
 * @param {PageType[]} types
 * @param {(type: Chosen) => void} pick
 * @returns {Lists}
 */
function typeLists(types, pick) {
	/** @type {SortedTable<PageType>} */
	const list = new SortedTable('Types', [
		textColumn('Type', type => type.name,
			type => button(named(type.name), () => pick(type), { class: 'link' })),
		numberColumn('Pinned pages', type => type.pinned.pages, count),
		numberColumn('Wasted there', type => wasteOf(type.pinned), bytes),
		numberColumn('On pages', type => type.on.pages, count),
		numberColumn('How full', ({ on }) => on.live / (on.bytes || 1), share => percent(share, 1)),
		numberColumn('Live', type => type.live, bytes),
		numberColumn('Objects', type => type.objects, count),
	], 2);

	return ids => [list.show(types.filter(type => ids.has(type.id)))];
}

/** @param {Census} census */
function mapHint({ sample }) {
	const click = byDevice('Click', 'Tap');

	if (!sample)
		return hint('A cell is a page or a large object. A type pins a page if nothing else is alive ',
			'on it. ', click, ' a type to see its pages.');
	return hint('A cell is a resident page or a large object. ', sample.oneIn > 1 &&
		`The map has 1 page in ${count(sample.oneIn)}; the tables estimate the whole heap, with 95% intervals. `,
	'The functions on a page that is at most half live pin it, and share its waste by their bytes. ',
	click, ' a function to see its pages.');
}

/**
 * @param {HTMLElement} section
 * @param {Census} census
 */
function showMap(section, census) {
	const types = worstTypes(census);
	const names = new Map(types.map(type => [type.id, type.name]));
	const { sample } = census, kind = sample ? 'function' : 'type';
	const input = searchBox(`Filter by ${kind}`, `Filter pages by ${kind}`, () => search());
	const detail = el('output', { class: 'detail' });
	/** @param {Chosen} type */
	const pick = type => {
		input.value = printable(type.name);
		filter([type]);
		input.scrollIntoView({ block: 'start' });
	};
	const list = sample ? pinnerLists(sample, pick) : typeLists(types, pick);
	/** The types that the filter names, and the indices in the map of their pages. */
	let wanted = new Set(names.keys()), found = /** @type {number[]} */ ([]), alone = false;
	/** @type {Matches} */
	const matches = new Matches(input, index => map.select(found[index]));
	const map = new PageMap(page => fill(detail, ...page ? pageWords(page, names, wanted) :
		[el('span', {}, byDevice('Point at', 'Tap'), ' a page to see what lives on it.')]),
	index => matches.mark(found.indexOf(index)));
	// Stays on the selected page if it matches, and else goes to the first that does.
	const update = () => {
		const filtered = alone || wanted.size < types.length || !!searchable(input.value);

		map.wanted = filtered ? pageFilter(wanted, alone) : () => true;
		found = filtered ? [...map.pages.keys()].filter(i => map.wanted(map.pages[i])) : [];
		matches.show(filtered ? pagesSummary(found.map(i => map.pages[i]),
			sample ? 'watched page' : 'page') : '', found.length);
		map.select(!filtered || found.includes(map.selected) ? map.selected : found[0] ?? -1);
	};
	/** @param {Chosen[]} chosen */
	const filter = chosen => {
		wanted = new Set(chosen.map(type => type.id));
		update();
	};
	const search = () => {
		const needle = searchable(input.value);
		const chosen = types.filter(type => searchable(type.name).includes(needle));

		filter(chosen);
		list(wanted);
	};
	/** @param {string} order */
	const sort = order => {
		map.show([...census.pages].sort(PAGE_ORDERS[order]));
		update();
	};

	/** @type {[string, string][]} */
	const orders = [['address', 'By address'], ['occupancy', 'By occupancy'], ['size', 'By object size']];

	section.append(
		controls(choice('Order', sample ? orders.slice(0, 2) : orders, 'address', sort), input,
			checkbox('pinned', sample ? 'Alone on the page' : 'Pinned only', value => { alone = value; update(); }),
			buttonRow(signButton('−', 'Zoom out', () => map.zoom(-1)),
				signButton('+', 'Zoom in', () => map.zoom(1)))),
		matches.box, map.box, occupancyLegend(), detail, mapHint(census), ...list(wanted));
	sort('address');
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 */
function showPages(section, { census, host }) {
	if (!census) {
		section.append(absent('No page census was taken.', !host?.takesCensus ?
			'A malloc heap needs `heaptally run` without the option `pins=off`. A collector must ' +
			'report its pages, as under `heaptally run --host=boehm` or with ' +
			'`htally_census_enable()`. A page profile from Julia works too.' :
			host.state === 'live' ? 'Ask the host for one: `heaptally report --fresh`.' :
				'Give the host the option `census=exit`, or `census=N` to have one after a kill.'));
		return;
	}
	const { total, empty, freeable, timeNs, sample } = census;
	/** @type {(label: string, estimate: PageEstimate) => [string, string]} */
	const tile = (label, estimate) => [`${label}, ${bounds(estimate)}`, bytes(estimate.value)];
	/** @type {[string, string][]} */
	const unused = sample ? [tile('Waste', sample.waste), tile('Holds nothing', sample.empty)] :
		[['Packing would free', bytes(freeable.bytes)], ['Empty pages', count(empty.pages)]];

	section.append(tiles([
		[timeNs === undefined ? 'Pages in use' : `Pages in use at ${time(timeNs)}`, count(total.pages)],
		['Their size', bytes(total.bytes)],
		[`Live, ${percent(total.live, total.bytes)}`, bytes(total.live)],
		...unused,
	]), ...(sample?.doubts ?? censusDoubts(census)).map(doubt => caution(doubt)));
	if (census.pages.length)
		showMap(section, census);
}
