// SPDX-License-Identifier: MIT
// All of RSS at one moment, and who made the mappings.

/** @type {[keyof Parts, string, string][]} */
const ACCOUNT_PARTS = [
	['live', 'live', 'Blocks of the heap that have not been freed, as far as they are resident.'],
	['pinned_waste', 'pinned waste', 'The rest of the pages that those blocks lie on.'],
	['free_but_kept', 'free but kept', 'The rest of what the allocator has resident.'],
	['mappings', 'mappings', 'The program’s own anonymous and shared mappings.'],
	['stacks', 'stacks', 'Of threads, and mappings that were made as stacks.'],
	['files', 'files', 'Code, static data and mapped files.'],
	['ours', 'ours', 'heaptally’s own tables and code.'],
	['unexplained', 'unexplained', 'Mapped by calls that no preload sees, such as raw system calls.'],
];

/**
 * What could not be split off is part of the allocator's rest, which is named for that.
 * @param {Account} account
 * @param {Parts} parts
 */
function accountRows({ split, advice }, parts) {
	const unknown = split === 'all' ? [] : split === 'live' ? ['pinned_waste'] : ['live', 'pinned_waste'];

	return ACCOUNT_PARTS.map(([key, name, meaning], i) => ({
		key, size: parts[key],
		color: `var(--${key === 'unexplained' ? 'faint' : `series-${i}`})`,
		name: key !== 'free_but_kept' || split === 'all' ? name :
			split === 'live' ? 'pinned or free' : 'the allocator’s',
		meaning: key === 'free_but_kept' && split === 'all' ? `${meaning} ${advice}` : meaning,
	})).filter(({ key }) => !unknown.includes(key));
}

/** @param {Account} account */
function mappingsTable({ mappings, parts }) {
	/** @param {Maker} maker */
	const who = ({ stack }) => stack.map(frame =>
		frame.line ? `${frame.function}:${frame.line}` : frame.function).join(' < ');
	/** @type {Column<Maker>[]} */
	const columns = [
		numberColumn('Resident', maker => maker.resident ?? 0, size => parts ? bytes(size) : 'unknown'),
		numberColumn('Mapped', maker => maker.mapped, size => bytes(size)),
		numberColumn('Count', maker => maker.count, number => count(number)),
		textColumn('Kind', maker => maker.kind, maker => maker.kind),
		textColumn('Made by', who, maker => named(who(maker))),
	];

	return new SortedTable('Mappings', columns, 0).show(mappings);
}

/** @param {Account} account */
function accountBlock(account) {
	const { parts, rss = 0, when, limits, mappings } = account;
	const rows = parts ? accountRows(account, parts) : [];

	return el('div', { class: 'account' },
		parts ? el('p', {}, strong(bytes(rss)), ` resident ${when}.`) :
			absent('No reading of RSS was taken.', 'The process was too short-lived, or could not read `/proc`.'),
		parts && el('div', { class: 'account-bar', 'aria-hidden': 'true' }, ...rows.map(({ name, size, color }) =>
			el('span', { style: `flex-grow: ${size}; background: ${color}`, title: `${name}: ${bytes(size)}` }))),
		parts && table('Parts of RSS', ['Part', '>Size', '>Share', 'Meaning'],
			rows.map(({ name, size, color, meaning }) => [
				el('span', { class: 'account-part', style: `border-color: ${color}` }, name),
				bytes(size), percent(size, rss), meaning])),
		limits && caution(limits),
		mappings.length > 0 && mappingsTable(account));
}

/**
 * Only the malloc preload keeps an account, so other reports have no such section.
 * @param {HTMLElement} section
 * @param {Report} report
 */
function showAccount(section, { accounts = [] }) {
	if (accounts.length) {
		section.append(...accounts.map(accountBlock));
		return;
	}
	document.querySelector(`nav [href="${sectionAddress('account')}"]`)?.remove();
	section.remove();
}
