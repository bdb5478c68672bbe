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

/** @param {Finding} finding */
function findingWords(finding) {
	/** @param {string} text */
	const code = text => el('code', {}, text);
	// The name goes first, so that nothing inside it passes for a command or a size.
	const parts = styleFirst([finding.text], finding.holder ?? '', code);
	const last = `${parts.pop()}`;
	const [, words = last, command, rest] =
		/^(.* Next: )((?:heaptally|journalctl|pmap) .*?)(, .*)?$/s.exec(last) ?? [];

	return styleFirst([...parts, words, command && code(command), rest],
		finding.bytes ? bytes(finding.bytes).replace('\u00a0', ' ') : '', strong);
}

/** @param {Finding} finding */
function findingRow(finding) {
	const { kind, alarm } = finding;
	const section = EVIDENCE.get(kind);

	return el('div', { class: alarm ? 'alarm' : '', 'data-kind': kind },
		el('dt', {}, section ? el('a', { href: `#${section}` }, kind) : kind),
		el('dd', {}, ...findingWords(finding)));
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 */
function showFindings(section, { host, source, findings }) {
	const started = host && new Date(host.startedNs / 1e6).toISOString();

	section.append(el('h1', {}, host?.name || source),
		hint(host ? `Process ${host.pid} · started ${started?.slice(0, 19).replace('T', ' ')} ` +
			`UTC · ${source}` : 'Page profile'),
		el('dl', { class: 'findings' }, ...findings.map(findingRow)));
}
