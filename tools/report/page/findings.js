// SPDX-License-Identifier: MIT
// The top of the page: the findings of `heaptally explain`, word for word.

/** Where the evidence is, by the kind of finding. */
const EVIDENCE = new Map([['peak', 'memory'], ['resident', 'memory'], ['growth', 'memory'],
	['holder', 'stacks'], ['pins', 'pages'], ['pauses', 'pauses'], ['caution', 'overhead']]);

/**
 * Styles the first place where some words stand by themselves in plain text.
 * @param {Child[]} parts
 * @param {string} words
 * @param {(words: string) => Node} style
 * @returns {Child[]}
 */
function styleFirst(parts, words, style) {
	for (const [i, part] of parts.entries()) {
		if (typeof part !== 'string' || !words)
			continue;
		for (let at = -1; (at = part.indexOf(words, at + 1)) >= 0;) {
			const before = part.slice(0, at), after = part.slice(at + words.length);

			if (/(^| )$/.test(before) && /^([.,:]?( |$))/.test(after))
				return [...parts.slice(0, i), before, style(words), after, ...parts.slice(i + 1)];
		}
	}
	return parts;
}

/**
 * @param {Finding} finding
 * @param {string | undefined} own where the report of its process is
 */
function findingWords(finding, own) {
	/** @param {string} text */
	const code = text => el('code', {}, text);
	// The names go first, so that nothing inside them passes for a command or a size.
	const parts = styleFirst(styleFirst([finding.text], finding.process ?? '',
		name => own ? el('a', { href: own }, name) : el('span', {}, name)), finding.holder ?? '', code);
	const last = `${parts.pop()}`;
	const [, words = last, command, rest] =
		/^(.* Next: )((?:heaptally|journalctl|pmap) .*?)(, .*)?$/s.exec(last) ?? [];

	return styleFirst([...parts, words, command && code(command), rest],
		finding.bytes ? bytes(finding.bytes).replace('\u00a0', ' ') : '', strong);
}

/**
 * One about a process leads to the evidence in that one's own report.
 * @param {Report} report
 * @param {Finding} finding
 */
function findingRow(report, finding) {
	const { kind, alarm } = finding;
	const section = kind === 'resident' && report.accounts ? 'account' : EVIDENCE.get(kind);
	const process = report.family?.processes.findIndex(
		({ name, target }) => name === finding.process && target === finding.target) ?? -1;
	const own = ownAddress(report, process, 'findings');
	const href = section && (own ? ownAddress(report, process, section) :
		document.getElementById(sectionPrefix + section) && sectionAddress(section));

	return el('div', { class: alarm ? 'alarm' : '', 'data-kind': kind },
		el('dt', {}, href ? el('a', { href }, kind) : kind),
		el('dd', {}, ...findingWords(finding, own)));
}

/** @param {Report} report */
function headingOf({ host, family, source }) {
	if (!family)
		return host?.name || source;
	return `${family.processes[0].name} and ${count(family.processes.length - 1)} more`;
}

/** @param {Report} report */
const titleOf = report => printable(`${headingOf(report)} · heaptally`);

/**
 * @param {HTMLElement} section
 * @param {Report} report
 */
function showFindings(section, report) {
	const { host, family, source, findings } = report;
	const startedNs = (host ?? family)?.startedNs ?? 0;
	const started = new Date(startedNs / 1e6).toISOString().slice(0, 19).replace('T', ' ');
	const who = family ? `${count(family.processes.length)} processes` : host && `Process ${host.pid}`;

	section.append(el('h1', {}, headingOf(report)),
		hint(who ? `${who} · started ${started} UTC · ${source}` : 'Page profile'),
		el('dl', { class: 'findings' }, ...findings.map(finding => findingRow(report, finding))));
}
