// SPDX-License-Identifier: MIT
// readme.mjs NAME RECORDING: a new user's first look at NAME.html, from the README's example.
import { explained, flameCover, is, mib, ok, page, plan, rows, says, using } from './checks.mjs';

async function firstLook() {
	const cover = await flameCover();

	is('every section is drawn', (await page.texts('.caution'))
		.filter(text => text.includes('could not be drawn')), []);
	ok('the flame graph opens on frames', cover > 0.6, cover);
	ok('nothing sticks out', await page.run(() =>
		document.documentElement.scrollWidth <= document.documentElement.clientWidth));
}

/** The example holds 100,000 objects of 1,000 bytes, and frees them as it exits. */
async function peak() {
	const found = explained(process.argv[3]).find(one => one.kind === 'peak').bytes / 2 ** 20;
	const drawn = mib(await page.text('#memory .readout'));

	ok('the chart reaches the peak', drawn > 95 && drawn > 0.95 * found, drawn, found);
	ok("its mark is the finding's", Math.abs(mib(await page.text('#memory .peak')) - found) < 0.51,
		await page.text('#memory .peak'), found);
}

async function sizeClasses() {
	const legend = await page.text('#memory .legend');

	ok('size classes have units', /\d+–\d+ KiB blocks/.test(legend), legend);
	await page.click('#memory .sort', 'Purpose');
	await says('in the table too, which sorts them by size', `${rows('Purposes')}:nth-child(-n+3) td:first-child`,
		'0-32 0–32 B blocks | 32-64 32–64 B blocks | 64-128 ');
}

try {
	await using(process.argv[2], firstLook, peak, sizeClasses);
	await page.phone();
	await using(process.argv[2], firstLook);
	plan();
} finally {
	await page.close();
}
