// SPDX-License-Identifier: MIT
// The top of the page: what happened, in words.

/**
 * @typedef {object} Finding
 * @property {string} topic
 * @property {string} section where to see more, or ""
 * @property {Child[]} words
 * @property {boolean} [alarm]
 */

/** @type {Record<number, string>} */
const SIGNALS = { 1: 'SIGHUP', 2: 'SIGINT', 3: 'SIGQUIT', 4: 'SIGILL', 5: 'SIGTRAP',
	6: 'SIGABRT', 7: 'SIGBUS', 8: 'SIGFPE', 9: 'SIGKILL', 11: 'SIGSEGV', 13: 'SIGPIPE',
	14: 'SIGALRM', 15: 'SIGTERM', 24: 'SIGXCPU', 25: 'SIGXFSZ', 31: 'SIGSYS' };

/** @param {Host} host @returns {Finding} */
function findFate(host) {
	const last = ` It was last seen ${time(host.timeNs)} into the run, and these are its final counts.`;
	const check = [' The OOM killer ends a process this way; ', named('journalctl -k'),
		' shows if it did.'];
	const signal = SIGNALS[host.signal] ?? `signal ${host.signal}`;
	const words = {
		live: [`The host was still running, ${time(host.timeNs)} after its start.`],
		exited: [`The host exited by itself after ${time(host.timeNs)}; it was not killed.`],
		killed: [strong(`The host was killed by ${signal}.`), last,
			...host.signal === 9 ? check : []],
		died: [strong('The host was killed, or crashed:'), ' it is gone, and never exited.',
			last, ...check],
	}[host.state];

	return { topic: 'Fate', section: '', words,
		alarm: host.state === 'killed' || host.state === 'died' };
}

/**
 * The profile follows every sample, so it sees peaks that snapshots miss.
 * @param {Report} report
 * @param {number} seen
 * @returns {Child[]}
 */
function sampledPeak(report, seen) {
	const peak = report.profile?.peak;

	if (!peak || peak.low <= seen * 1.05)
		return [];
	return [' Allocation samples show a peak that no snapshot caught: ',
		strong(`${isExact(peak) ? '' : 'about '}${bytes(peak.bytes)}`),
		` at ${time(figureOf(report, 'profile', 'peak-time'))}.`];
}

/**
 * @param {Report} report
 * @param {Space[]} spaces
 * @returns {Finding | undefined}
 */
function findPeak(report, spaces) {
	const rss = Math.max(gaugeOf(report, 'rss')?.peak ?? 0,
		gaugeOf(report, 'peak-rss')?.peak ?? 0);
	const space = spaces[0];
	const mapped = space?.mapped;
	/** @type {Child[]} */
	const words = [];

	if (space?.peak.bytes) {
		const { bytes: most, ns, afterNs, largest, largestBytes } = space.peak;

		words.push('Memory in use', ...spaces.length > 1 ? [' in ', named(space.name)] : [],
			' peaked at ', strong(bytes(most)), afterNs === undefined ?
				`, ${time(ns)} into the run` :
				` or more, between ${time(afterNs)} and ${time(ns)}`,
			...space.purposes.length > 1 ?
				[`, with ${bytes(largestBytes)} in `, named(largest)] : [],
			`. It was last at ${bytes(space.used[space.used.length - 1])}.`);
	}
	words.push(...sampledPeak(report, spaces.reduce((sum, s) => sum + s.peak.bytes, 0)));
	if (mapped?.peak)
		words.push(` Mapped memory reached ${bytes(mapped.peak)}.`);
	if (rss)
		words.push(` RSS reached ${bytes(rss)}.`);
	return words.length ? { topic: 'Peak', section: 'memory', words } : undefined;
}

/**
 * @param {Report} report
 * @param {Space[]} spaces
 * @returns {Finding | undefined}
 */
function findGrowth(report, spaces) {
	if (!spaces.some(space => space.purposes.length))
		return undefined;
	const points = beforeTeardown(report, spaces[0]);
	const span = `from ${points.length > 1 ? time(points[0].ns) : 'the start'} to ` +
		time(points[points.length - 1].ns) +
		(points === report.points ? '' : ', just before most memory was freed');
	const grown = spaces.flatMap(space => space.purposes)
		.map(purpose => growthOf(points, purpose))
		.filter(one => one.change > 0 && one.change >= spaces[0].peak.bytes / 100)
		.sort((a, b) => +b.rising - +a.rising || b.change - a.change);
	/** @param {Series} purpose */
	const label = purpose => named(spaces.length > 1 ?
		`${purpose.space}/${purpose.name}` : purpose.name);
	const [top, ...rest] = grown;

	if (!top)
		return { topic: 'Growth', section: 'memory',
			words: [`No purpose grew by as much as 1% of the peak ${span}.`] };
	return { topic: 'Growth', section: 'memory', words: [
		label(top.purpose), ' grew by ', strong(bytes(top.change)), ` ${span}`,
		!top.judged ? '.' : !top.rising ? '. It shows no steady trend.' :
			`. It kept growing: its lowest level was ${bytes(top.early)} in the ` +
			`second quarter of the run, and ${bytes(top.late)} in the last.`,
		...rest.filter(one => one.rising === top.rising).slice(0, 2).flatMap(one =>
			[' ', label(one.purpose), ` grew by ${bytes(one.change)}.`]),
	] };
}

/**
 * What is live, unless most of it has been freed: then the peak says more.
 * @param {Profile} profile
 * @returns {View}
 */
function tellingView(profile) {
	if (profile.live.bytes && profile.live.bytes >= profile.peak.bytes / 4)
		return 'live';
	return profile.peak.bytes ? 'peak' : 'allocated';
}

/** @param {Profile} profile @returns {Finding | undefined} */
function findHolders(profile) {
	const view = tellingView(profile);
	const all = profile[view];
	const [top, next] = all.holders;
	const [verb, whole] = { live: ['holds', 'live memory'], peak: ['held', 'the peak'],
		allocated: ['allocated', 'all allocation'] }[view];
	/** @param {Holder} holder */
	const who = ({ stack }) => stack.slice(0, 3).flatMap((frame, i) =>
		[i > 0 && ' ← ', named(frame.name), !i && place(frame) && ` (${place(frame)})`]);

	return top && { topic: 'Stacks', section: 'stacks', words: [
		...who(top), ` ${verb} the most: `, strong(bytes(top.bytes)),
		isExact(top) ? '' : ` (${bounds(top)})`,
		`, ${percent(top.bytes, all.bytes)} of ${whole}`,
		...top.type ? [', as ', named(top.type)] : [], '.',
		...next ? [' Next is ', ...who(next), `, with ${bytes(next.bytes)}.`] : [],
	] };
}

/** @param {Census} census @returns {Finding} */
function findPins(census) {
	const { total } = census;
	const [top, next] = worstTypes(census).filter(type => wasteOf(type.pinned));
	const overall = ` Overall, the pages are ${percent(total.live, total.bytes)} full.`;

	if (!top)
		return { topic: 'Pages', section: 'pages', words: [total.pages ?
			`No type wastes a page by itself.${overall}` : 'No page holds a live object.'] };
	return { topic: 'Pages', section: 'pages', words: [
		named(top.name), ' pins ', strong(count(top.pinned.pages)),
		` of the ${counted(total.pages, 'page')} in use: ${bytes(top.pinned.live)} of it keeps `,
		`${bytes(top.pinned.bytes)} from being freed.`,
		...next ? [' Next by waste is ', named(next.name),
			`, which pins ${count(next.pinned.pages)}.`] : [],
		overall,
	] };
}

/**
 * @param {Report} report
 * @param {Host} host
 * @returns {Finding | undefined}
 */
function findPauses(report, host) {
	const total = figureOf(report, 'gc', 'pause');
	const ended = figureOf(report, 'gc', 'collections');

	if (ended && !total)
		return { topic: 'Pauses', section: 'pauses',
			words: [`${counted(ended, 'collection')} ended; the host did not time them.`] };
	return !ended ? undefined : { topic: 'Pauses', section: 'pauses', words: [
		`${counted(ended, 'collection')} took ${time(total)}, `,
		`${percent(total, host.timeNs)} of the run. The longest took `,
		strong(time(figureOf(report, 'gc', 'pause-max'))), '.'] };
}

/** @param {Report} report @returns {Finding | undefined} */
function findDoubts(report) {
	const negative = seriesOf(report).find(row => row.kind !== 'gauge' && row.live < 0);
	const gaps = report.losses?.some(loss => loss.spoilsProfile);
	const census = report.census && censusDoubts(report.census).length > 0;

	if (negative)
		return { topic: 'Caution', section: 'memory', alarm: true, words: [
			named(negative.name), ` is at ${bytes(negative.live)}: the host counted `,
			'more frees than allocations, so its totals are off.'] };
	if (gaps)
		return { topic: 'Caution', section: 'overhead', words: [
			'The heap profile ran out of room, so it lacks some stacks, names or live bytes.'] };
	return !census ? undefined : { topic: 'Caution', section: 'pages',
		words: ['The figures for pages are in doubt; the page map says why.'] };
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 * @param {Space[]} spaces
 */
function showFindings(section, report, spaces) {
	const { host, profile, census } = report;
	const fate = host && findFate(host);
	const started = host && new Date(host.startedNs / 1e6).toISOString();
	const findings = [
		fate?.alarm && fate,
		findPeak(report, spaces),
		findGrowth(report, spaces),
		profile && findHolders(profile),
		census && findPins(census),
		host && findPauses(report, host),
		!fate?.alarm && fate,
		findDoubts(report),
	];

	section.append(el('h1', {}, host?.name || report.source),
		hint(host ? `Process ${host.pid} · started ${started?.slice(0, 19).replace('T', ' ')} ` +
			`UTC · ${report.source}` : 'Page profile'),
		el('dl', { class: 'findings' }, ...findings.map(one => one &&
			el('div', { class: one.alarm ? 'alarm' : '', 'data-topic': one.topic },
				el('dt', {}, one.section ?
					el('a', { href: `#${one.section}` }, one.topic) : one.topic),
				el('dd', {}, ...one.words)))));
}
