// SPDX-License-Identifier: MIT
// Fills each section. One that fails says so, and the others still appear.

/**
 * @param {HTMLElement} footer
 * @param {ReportFile} report
 */
function showFooter(footer, { version, notice }) {
	const licence = el('pre', {});

	licence.textContent = notice;
	fill(footer, `Written by heaptally ${version}. This file needs no network.`,
		notice && el('details', {},
			el('summary', {}, 'Charts over time are drawn by dygraphs, under this licence'),
			licence));
}

/**
 * Fills the sections that are in the document.
 * @param {Report} report
 */
function showSections(report) {
	const spaces = spacesOf(report);
	const { host, family, points = [], profile, findings } = report;
	const view = new TimeView(Math.max((host ?? family)?.timeNs ?? 0, points[points.length - 1]?.ns ?? 0));
	const subject = profile && isSampled(profile) ? new Subject(profile, findings, view) : undefined;
	const parts = family ?
		{ findings: showFindings, processes: showProcesses, memory: showFamilyMemory, stacks: showStacks } :
		{ findings: showFindings, account: showAccount, memory: showMemory, pauses: showPauses,
			stacks: showStacks, pages: showPages, overhead: showOverhead };

	// What a page profile does have comes first.
	if (!host && !family)
		byId('findings').after(byId('pages'));
	for (const [name, show] of Object.entries(parts)) {
		const section = byId(sectionPrefix + name);

		try {
			show(section, report, spaces, view, subject);
		} catch (error) {
			section.append(caution(`This section could not be drawn: ${error}`));
			console.error(error);
		}
	}
}

function main() {
	/** @type {ReportFile} */
	const report = JSON.parse(byId('data').textContent ?? '');

	document.title = titleOf(report);
	showFooter(byId('footer'), report);
	if (report.family)
		showSheets(report, showSections);
	else
		showSections(report);
}

main();
