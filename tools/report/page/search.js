// SPDX-License-Identifier: MIT
// Finds calls by the words in which the page shows them.

/**
 * A frame as the tables write it, less its line. Folders count only if the text has
 * a slash, or "src" would match everything.
 * @param {{name: string, file: string}} frame
 * @param {string} needle
 */
function spellingsOf({ name, file }, needle) {
	const parts = file.split('/');

	return (needle.includes('/') ? parts.map((_, i) => parts.slice(i).join('/')) : [baseName(file)])
		.map(path => searchable(`${name} ${path}`));
}

/**
 * Picks the calls that some text means: part of a name or file, or a place such as
 * "app.c:12". For a line that no stack has, it picks the whole file.
 * @param {Profile} profile
 * @param {string} needle as searchable() gives it
 * @returns {(call: Call) => '' | 'text' | 'line' | 'file'} how a call matches
 */
function matcherOf({ functions, lines }, needle) {
	// The findings write a frame as "name (file:line)".
	const [, stem, line] = /^(.+):(\d*)$/.exec(needle.replace(/\(([^()]+:\d+)\)$/, '$1')) ?? [];
	/** @param {{name: string, file: string}} frame */
	const inFile = frame => !!stem && !!frame.file &&
		spellingsOf(frame, needle).some(text => text.endsWith(stem));
	const owners = /** @type {{name: string, file: string}[]} */ ([]);

	for (let i = 0; line && i < lines.length; i += 2) {
		const [name, file] = functions[lines[i]];

		if (lines[i + 1] === +line && inFile({ name, file }))
			owners.push({ name, file });
	}
	return call => {
		if (spellingsOf(call, needle).some(text => text.includes(needle)))
			return 'text';
		if (owners.length)
			return owners.some(({ name, file }) => name === call.name && file === call.file) ? 'line' : '';
		return !inFile(call) ? '' : line ? 'file' : 'text';
	};
}

/**
 * Marks the calls that match. Those under another match add nothing to the sum, so
 * no byte counts twice.
 * @param {Profile} profile
 * @param {Call[]} tree
 * @param {string} needle as searchable() gives it
 */
function searchTree(profile, tree, needle) {
	const match = matcherOf(profile, needle);
	const found = { calls: /** @type {Call[]} */ ([]), outermost: /** @type {Call[]} */ ([]),
		bytes: 0, variance: 0, how: '' };
	let under = Infinity;

	for (const call of tree) {
		const how = needle && call.parent ? match(call) : '';

		if (call.depth <= under)
			under = Infinity;
		call.matches = !!how;
		if (!how)
			continue;
		found.how = how;
		found.calls.push(call);
		if (under < Infinity)
			continue;
		under = call.depth;
		found.outermost.push(call);
		found.bytes += call.bytes;
		found.variance += call.variance;
	}
	return found;
}
