// SPDX-License-Identifier: MIT
// finding.mjs REPORT TOPIC...: prints those findings as a browser shows them.
import { Browser } from '../../tools/report/browser.mjs';

const page = await Browser.start();

try {
	await page.open(process.argv[2]);
	for (const topic of process.argv.slice(3))
		console.log(await page.text(`[data-topic=${topic}] dd`));
} finally {
	await page.close();
}
