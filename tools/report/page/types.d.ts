// SPDX-License-Identifier: MIT
// What tools/report/*.c writes into the page. Amounts are in bytes.

interface ReportFile extends Report {
	version: string;
	/** The licence of dygraphs. */
	notice: string;
}

interface Report {
	source: string;
	findings: Finding[];
	/** The latest, and any other that a finding cites. Absent without mappings. */
	accounts?: Account[];
	/** These seven are absent for a page profile. */
	host?: Host;
	figures?: Figure[];
	/** Those that are not zero. */
	losses?: Loss[];
	collections?: Collection[];
	crossings?: Crossing[];
	rows?: Row[];
	points?: Point[];
	/** Absent if the host names none. */
	gc_kinds?: Kind[];
	/** Absent if no purpose has counted anything. */
	peak?: Peak;
	profile?: Profile;
	census?: Census;
	/** For several processes. Beside these two, it has only findings, points and a profile. */
	family?: Family;
	/** Of the most important ones, each with its place in `family.processes`. */
	reports?: (Report & { process: number })[];
}

/** Times are since its first process began. */
interface Family {
	startedNs: number;
	timeNs: number;
	/** The most in use at once, with what is shared counted once. */
	peak: number;
	peakNs: number;
	/** Some process has samples, but no counters. */
	estimated: boolean;
	/** The oldest first. */
	processes: Process[];
	/** The processes that points begin with. Then come the others, and what no parent holds. */
	bands: number[];
}

interface Process {
	name: string;
	target: string;
	/** The target as a word of a shell. */
	operand: string;
	parent?: number;
	state: Host['state'];
	startNs: number;
	lastNs: number;
	/** These two are of its own memory. */
	peak: number;
	live: number;
	/** Absent unless it was forked. */
	inherited?: number;
	/** The most; 0 if unknown. */
	rss: number;
	/** What they are ranked by. */
	weight: number;
}

interface Finding {
	kind: string;
	text: string;
	bytes: number;
	holder: string | null;
	alarm: boolean;
	/** Among several: the one that it is about, whose name begins the text. */
	process?: string;
	target?: string;
}

/** The most that any space had in use. */
interface Peak {
	space: string;
	bytes: number;
	/** Set if it is the peak of several spaces together: their sum. */
	total?: number;
	ns: number;
	/** Set if no point shows it: it came after this, and by `ns`. */
	afterNs?: number;
}

interface Host {
	name: string;
	program: string;
	pid: number;
	state: 'live' | 'was live' | 'exited' | 'killed' | 'died';
	signal: number;
	startedNs: number;
	timeNs: number;
	snapshots: number;
	gcPageBytes: number;
	rseq: boolean;
	takesCensus: boolean;
}

interface Figure {
	group: string;
	key: string;
	unit: '' | '-ns' | '-bytes' | '-pages' | '-pages-per-second';
	help: string;
	value: number;
}

interface Loss extends Figure {
	spoilsProfile: boolean;
}

type Collection = [cycle: number, endNs: number, pauseNs: number,
	reclaimedPages: number, reservedPages: number, reason: string, kind: string, outerCycle: number];

/** A kind of collection, as in the JSON format. */
interface Kind {
	name: string;
	collections: number;
	reclaimed_pages: number;
	pause_ns: number;
	pause_max_ns: number;
}

/** A limit in a space fired. */
interface Crossing {
	ns: number;
	space: string;
}

interface Row {
	kind: 'mapped' | 'source' | 'purpose' | 'gauge';
	space: string;
	name: string;
	live: number;
	peak: number;
	added: number;
	calls: number;
	/** The purposes that its space lives in. */
	inside?: { space: string; name: string }[];
}

/** The counters at one time, by row. */
interface Point { ns: number; live: number[] }

type View = 'live' | 'peak' | 'allocated';
/** With its 95% interval. */
interface Amount { bytes: number; low: number; high: number }

/** An array of numbers that is read a few at a time. */
type Flat = number[];

/** A variance, a bound or a reach is -1 where the sampler is biased. */
interface PackedHeap extends Amount {
	ns: number;
	/** A sentence, less its stop, on how the total relates to the counters. */
	coverage: string;
	/** Site, bytes, variance for each byte, and objects. */
	shares: Flat;
	/** Stack, and how far its holder's interval goes down and up; unless it is exact. */
	reaches: Flat;
	/**
	 * If the profile has labels: the same rows, each after its label's number. The totals
	 * are label, bytes, low, high and objects.
	 */
	sliced?: { shares: Flat; reaches: Flat; totals: Flat };
}

interface Profile extends Record<View, PackedHeap> {
	/** Only of a collected heap: what is live, less its garbage. */
	survived?: PackedHeap;
	/** What was held at earlier times, oldest first. */
	moments: PackedHeap[];
	functions: [name: string, file: string][];
	/** Function and line, for each line that any stack has. */
	lines: Flat;
	/** Parent and function of node 1, 2, ... Parents come first; 0 is the root. */
	nodes: Flat;
	/** Holders' stacks 1, 2, ...: the callers' stack or 0, then function and line. */
	stacks: Flat;
	kinds: [type: string, space: string, purpose: string][];
	/** Node, stack and kind of site 0, 1, ... */
	sites: Flat;
	/** Only if there are several. */
	labels?: [name: string][];
	/** Only in a sum of processes, where labels stand for some of them: which. */
	processes?: number[];
	/** Likewise, for each process: the function that held the most at its peak, or ''. */
	leaders?: [name: string, bytes: number, sure: boolean][];
	notes: string[];
}

interface PageSum { pages: number; bytes: number; live: number }

interface PageType {
	id: number;
	name: string;
	objects: number;
	live: number;
	on: PageSum;
	pinned: PageSum;
}

/** On a page of mixed sizes, each live byte counts as an object of size 1. */
type Page = [addressHigh: number, addressLow: number, size: number,
	objectSize: number, objects: number, ...typesAndCounts: number[]];

/** With its 95% interval. */
interface PageEstimate { value: number; low: number; high: number }

/** A function, or a stack under the function with that id. */
interface Pinner {
	id: number;
	name: string;
	waste: PageEstimate;
	pages: PageEstimate;
	live: PageEstimate;
	objects: PageEstimate;
}

interface PageSample {
	oneIn: number;
	waste: PageEstimate;
	empty: PageEstimate;
	functions: Pinner[];
	stacks: Pinner[];
	doubts: string[];
}

interface Census {
	/** If set, `pages` has only those that were watched, and types are functions. */
	sample?: PageSample;
	pages: Page[];
	total: PageSum;
	empty: PageSum;
	freeable: PageSum;
	types: PageType[];
	pagesLost: number;
	pagesInvalid: number;
	threadsMissing: number;
	pagesDoubtful: number;
	timeNs?: number;
	durationNs?: number;
	assumed?: { size: number; likelySize: number; shortPages: number };
}

/** As much of dygraphs as the page uses. */
declare class Dygraph {
	constructor(box: HTMLElement, rows: (number | null)[][], options: object);
	static defaultInteractionModel: {
		mousedown(event: MouseEvent, graph: Dygraph, context: unknown): void;
		willDestroyContextMyself: boolean;
	};
	updateOptions(options: object): void;
	setSelection(row: number): void;
	clearSelection(): void;
	toDataXCoord(x: number): number;
	toDomXCoord(x: number): number;
	toDomYCoord(y: number): number;
}

interface PlotArea { x: number; y: number; w: number; h: number }

interface PlotEvent {
	drawingContext: CanvasRenderingContext2D;
	dygraph: Dygraph;
	color: string;
	points: { canvasx: number; canvasy: number }[];
}

/** They add up to the RSS. */
type Parts = Record<'live' | 'pinned_waste' | 'free_but_kept' | 'mappings' | 'stacks' | 'files' | 'ours' |
	'unexplained', number>;

interface Maker {
	kind: string;
	resident?: number;
	mapped: number;
	count: number;
	stack: { function: string, file: string, line: number }[];
}

interface Account {
	/** These five are absent if no reading was taken. */
	when?: string;
	rss?: number;
	parts?: Parts;
	split?: 'all' | 'live' | 'none';
	advice?: string;
	limits: string;
	mappings: Maker[];
}
