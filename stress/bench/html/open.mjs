// SPDX-License-Identifier: MIT
// Prints a line of milliseconds each for opening, searching and filtering.
import assert from 'node:assert';
import { Browser } from '../../../tests/tools/report/browser.mjs';

const ROUNDS = 5;
const page = await Browser.start();
const lines = [[], [], []];

async function timed(line, action) {
	const start = performance.now();

	await action();
	await page.settle();
	line.push(Math.round(performance.now() - start));
}

try {
	for (let round = 0; round < ROUNDS; round++) {
		await timed(lines[0], () => page.open(process.argv[2]));
		await timed(lines[1], () => page.type('#stacks [type=search]', 'level_2'));
		await timed(lines[2], () => page.type('#pages [type=search]', 'level_2'));
		assert.match(await page.text('#stacks .found'), /^1,111 frames/);
		assert.match(await page.text('#pages .tiles'), /100,000/);
		assert.deepEqual(page.problems, []);
	}
} finally {
	await page.close();
}
console.log(lines.map(line => line.join(' ')).join('\n'));
