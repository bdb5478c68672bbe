// SPDX-License-Identifier: MIT
// finding.mjs REPORT: prints the findings as a browser shows them.
import { Browser } from '../../tools/report/browser.mjs';

const page = await Browser.start();

try {
	await page.open(process.argv[2]);
	console.log(await page.text('.findings dd'));
} finally {
	await page.close();
}
