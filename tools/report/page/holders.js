// SPDX-License-Identifier: MIT
// The tables under the flame graph: who holds the most, and who changed the most.

const KINDS_SHOWN = 2;

/**
 * Gives each file the fewest of its last folders that tell it from the others.
 * @param {string[]} paths
 */
function shortPaths(paths) {
	/** @type {Map<string, string>} */
	const short = new Map();
	let left = [...new Set(paths)];

	for (let parts = 1; left.length; parts++) {
		const tails = left.map(path => path.split('/').slice(-parts).join('/'));
		/** @type {Map<string, number>} */
		const uses = new Map();

		tails.forEach(tail => uses.set(tail, (uses.get(tail) ?? 0) + 1));
		left.forEach((path, i) => short.set(path, tails[i]));
		left = left.filter((_, i) => uses.get(tails[i]) !== 1);
	}
	return short;
}

/** Holders differ in a name, a file or a line of their stacks, and each of those shows. */
class HolderTables {
	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.files = shortPaths(profile.functions.map(([, file]) => file));
		this.manySpaces = new Set(profile.kinds.map(([, space]) => space).filter(Boolean)).size > 1;
		this.total = 0;
		/** @type {SortedTable<Holder>} */
		this.holders = new SortedTable('Top stacks', [
			numberColumn('Size', holder => holder.bytes, size => strong(bytes(size))),
			...this.whoColumns(/** @param {Holder} holder */ holder => holder),
			numberColumn('95% within', holder => holder.low, (_, holder) => bounds(holder)),
			numberColumn('Share', holder => holder.bytes, size => percent(size, this.total)),
			numberColumn('Objects', holder => objectsIn(holder.objects, holder), count),
		], 0);
		/** @type {SortedTable<Change>} */
		this.changes = new SortedTable('Changes', [
			numberColumn('Change', change => change.bytes, (size, change) => surePart(change) ?
				strong(signedBytes(size)) :
				el('div', { class: 'noise' }, signedBytes(size), el('div', {}, 'within noise'))),
			...this.whoColumns(/** @param {Change} change */ change => change.holder),
			numberColumn('95% margin', change => change.margin,
				margin => isNaN(margin) ? UNBOUNDED : margin < 1 ? 'exact' : `±${bytes(margin)}`),
			numberColumn('Before', change => change.before, bytes),
			numberColumn('After', change => change.after, bytes),
		], -1);
	}

	/**
	 * @template Item
	 * @param {(item: Item) => Holder} holderOf
	 * @returns {Column<Item>[]}
	 */
	whoColumns(holderOf) {
		return [
			textColumn('Innermost frames', item => framesOf(this.profile, holderOf(item).stack)[0].name,
				item => this.stackCell(holderOf(item))),
			textColumn('Type and purpose', item => this.kindCell(holderOf(item)).textContent ?? '',
				item => this.kindCell(holderOf(item))),
		];
	}

	/** @param {Holder} holder */
	stackCell({ stack }) {
		return el('div', { class: 'stack' }, ...framesOf(this.profile, stack).map(({ name, file, line }) =>
			el('div', { title: STAND_INS.get(name) ?? file }, named(name), ' ',
				el('small', {}, this.files.get(file), line > 0 && `:${line}`))));
	}

	/**
	 * @param {string} space
	 * @param {string} purpose
	 */
	purposeWords(space, purpose) {
		return sizeClassWords({ kind: 'purpose', space, name: purpose }) ??
			named(this.manySpaces ? `${space}/${purpose}` : purpose);
	}

	/**
	 * Those with the most bytes come first.
	 * @param {Holder} holder
	 */
	kindCell({ shares }) {
		const sites = [...shares].sort((a, b) => b.bytes - a.bytes)
			.map(share => siteOf(this.profile, share.site));
		const types = new Set(sites.map(site => site.type).filter(Boolean));
		const purposes = new Map(sites.filter(site => site.purpose)
			.map(site => [`${site.space}\0${site.purpose}`, site]));
		/** @param {Child[]} all */
		const few = all => [...all.slice(0, KINDS_SHOWN),
			...all.length > KINDS_SHOWN ? [`and ${all.length - KINDS_SHOWN} more`] : []];

		return el('div', { class: 'stack' }, ...[...few([...types].map(named)),
			...few([...purposes.values()].map(site => this.purposeWords(site.space, site.purpose)))]
			.map(words => el('div', {}, words)));
	}

	/** @param {Heap} heap @returns {Child[]} */
	ofHeap(heap) {
		this.total = heap.bytes;
		if (!heap.holders.size)
			return [absent('No sampled allocation is in this heap.', 'Try another view.')];
		return [el('h3', {}, `${bytes(heap.bytes)} in ${counted(heap.holders.size, 'stack')}`),
			this.holders.show([...heap.holders.values()])];
	}

	/** @param {Stretch} stretch @returns {Child[]} */
	ofStretch({ changes }) {
		if (!changes.length)
			return [absent('No stack changed.', 'Pick a longer stretch on the chart.')];
		return [el('h3', {}, `${counted(changes.length, 'stack')} changed`), this.changes.show(changes)];
	}
}
