// SPDX-License-Identifier: MIT
// The page map of a malloc heap. pinner.c has printed its true waste.
import { readFileSync } from 'node:fs';
import { is, mib, ok, page, plan, rows, sameFindings, says, using } from './checks.mjs';

const WASTE = Number(readFileSync('truth', 'utf8').split(' ')[2]) / 2 ** 20;

async function tables() {
	const [worst] = await page.texts(rows('Functions'));

	await sameFindings('pins.htr');
	ok('the function that pins comes first, with its waste',
		worst.startsWith('remember_key ') && Math.abs(mib(worst) / WASTE - 1) < 0.1, worst, WASTE);
	is('each of its figures has an interval', worst.match(/\([^)]+ to [^)]+\)/g)?.length, 4);
	await says('what holds nothing', '#pages .tiles', 'Holds nothing');
	await says('the map is a sample', '#pages .hint', 'The map has 1 page in ');
}

async function picking() {
	await page.type('#pages [type=search]', 'remember');
	is('a function picks its stacks', (await page.texts(rows('Their stacks')))
		.map(text => /< (\w+)/.exec(text)?.[1]), ['on_login', 'on_query']);
	await says('and its pages', '#pages .found', 'watched pages');
	await says('which say whose bytes they hold', '#pages .detail', 'B of remember_key');
	await page.resize(360, 700);
	ok('nothing sticks out at 360 pixels', await page.run(() =>
		document.documentElement.scrollWidth <= document.documentElement.clientWidth));
}

try {
	await using('pins', tables, picking);
	await using('small', () => says('a small heap', '#pages .caution', 'Too few'));
	plan();
} finally {
	await page.close();
}
