// SPDX-License-Identifier: MIT
// Fills each section. One that fails says so, and the others still appear.

/**
 * @param {HTMLElement} footer
 * @param {Report} report
 */
function showFooter(footer, { version, notice }) {
	const licence = el('pre', {});

	licence.textContent = notice;
	fill(footer, `Written by heaptally ${version}. This file needs no network.`,
		notice && el('details', {},
			el('summary', {}, 'Charts over time are drawn by dygraphs, under this licence'),
			licence));
}

function main() {
	/** @type {Report} */
	const report = JSON.parse(byId('data').textContent ?? '');
	const spaces = spacesOf(report);
	const { host, points = [], profile, findings } = report;
	const view = new TimeView(Math.max(host?.timeNs ?? 0, points[points.length - 1]?.ns ?? 0));
	const subject = profile && isSampled(profile) ? new Subject(profile, findings, view) : undefined;
	const parts = { findings: showFindings, memory: showMemory, pauses: showPauses,
		stacks: showStacks, pages: showPages, overhead: showOverhead, footer: showFooter };

	document.title = printable(`${host?.name || report.source} · heaptally`);
	// What a page profile does have comes first.
	if (!host)
		byId('findings').after(byId('pages'));
	for (const [id, show] of Object.entries(parts)) {
		try {
			show(byId(id), report, spaces, view, subject);
		} catch (error) {
			byId(id).append(caution(`This section could not be drawn: ${error}`));
			console.error(error);
		}
	}
}

main();
