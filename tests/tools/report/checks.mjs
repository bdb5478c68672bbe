// SPDX-License-Identifier: MIT
// One browser, and checks on its page that print TAP.
import { execFileSync } from 'node:child_process';
import { Browser } from './browser.mjs';

export const FRAMES = '.flame > div > div';
export const page = await Browser.start();
let checks = 0;

export function ok(name, passed, ...details) {
	console.log(`${passed ? 'ok' : 'not ok'} ${++checks} - ${name}`);
	if (passed)
		return;
	process.exitCode = 1;
	details.forEach(detail => console.log(`# ${JSON.stringify(detail)}`));
}

export const is = (name, got, want) =>
	ok(name, JSON.stringify(got) === JSON.stringify(want), got, want);
export const plan = () => console.log(`1..${checks}`);
export const rows = label => `table[aria-label="${label}"] tbody tr`;
export const framesInSight = async () => (await page.texts(FRAMES)).sort().join(' ');

export async function says(name, selector, want) {
	const got = await page.text(selector);

	ok(name, got.includes(want), got, want);
}

/** What the command prints. */
export const heaptally = (...words) => execFileSync(`${process.env.top_builddir}/heaptally`, words,
	{ encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] });
export const explained = source => JSON.parse(heaptally('explain', '--json', source)).findings;

/** The first size in some text, in MiB. */
export function mib(text) {
	const [, number, unit] = /([\d.]+) (B|KiB|MiB)/.exec(text);

	return number / { B: 2 ** 20, KiB: 1024, MiB: 1 }[unit];
}

export async function sameFindings(source) {
	is(`${source}: the findings are those of explain`, await page.run(() =>
		[...document.querySelectorAll('.findings > div')].map(row =>
			[row.firstChild.textContent, row.lastChild.textContent, row.matches('.alarm')])),
	explained(source).map(({ kind, text, alarm }) => [kind, text.replace(/[\n\u202e]/g,
		c => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`), alarm]));
}

/** Runs some checks on a report, which must stay quiet and off the network. */
export async function using(name, ...steps) {
	await page.open(`${name}.html`);
	for (const step of steps)
		await step().catch(error => ok(`${name}: ${step.name} ran to its end`, false, error.message));
	is(`${name}: no errors, and no request but for itself`,
		[page.problems, page.requests.length], [[], 1]);
}

/** The share of the flame graph's box that frames cover, as it is scrolled now. */
export function flameCover() {
	return page.run(frames => {
		const box = document.querySelector('.flame').getBoundingClientRect();

		return [...document.querySelectorAll(frames)].map(e => e.getBoundingClientRect())
			.reduce((sum, { top, bottom, width }) => sum + width *
				Math.max(Math.min(bottom, box.bottom) - Math.max(top, box.top), 0), 0) /
			(box.width * box.height);
	}, FRAMES);
}
