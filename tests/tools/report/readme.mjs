// SPDX-License-Identifier: MIT
// readme.mjs NAME: a new user's first look at NAME.html, from the README's example.
import { flameCover, is, ok, page, plan, rows, says, using } from './checks.mjs';

async function firstLook() {
	const cover = await flameCover();

	is('every section is drawn', (await page.texts('.caution'))
		.filter(text => text.includes('could not be drawn')), []);
	ok('the flame graph opens on frames', cover > 0.6, cover);
	ok('nothing sticks out', await page.run(() =>
		document.documentElement.scrollWidth <= document.documentElement.clientWidth));
}

async function sizeClasses() {
	const legend = await page.text('#memory .legend');

	ok('size classes have units', /\d+–\d+ KiB blocks/.test(legend), legend);
	await page.click('#memory .sort', 'Purpose');
	await says('in the table too, which sorts them by size', `${rows('Purposes')}:nth-child(-n+3) td:first-child`,
		'0-32 0–32 B blocks | 32-64 32–64 B blocks | 64-128 ');
}

try {
	await using(process.argv[2], firstLook, sizeClasses);
	await page.phone();
	await using(process.argv[2], firstLook);
	plan();
} finally {
	await page.close();
}
