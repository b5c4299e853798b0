// Uses the pages of pages.sh as a reader would, with real clicks and keys, and prints a verdict for each check.
// In `reported`, every rank but one takes a turn of 104 µs at a lock.
'use strict';
const {readFileSync} = require('fs');
const {inflateSync} = require('zlib');
const Browser = require('./chromium.js');

// The ranks in the order of their turns.
function turnsIn(path) {
    const {per_rank: {seconds}} = JSON.parse(readFileSync(path));
    return [...seconds.keys()].filter(rank => seconds[rank] > 0).sort((a, b) => seconds[a] - seconds[b]);
}
const turns = turnsIn('five.json');

let browser;
const check = (description, holds) => console.log(`${holds ? 'pass' : 'fail'}: ${description}`);
const expect = async (description, condition, ...values) => check(description, await browser.sees(condition, ...values));
const tipAt = async (...place) => {
    await browser.point(...place);
    return browser.run(() => texts('.tip').join());
};

async function sorting() {
    const heading = () => named('#sites th button', 'Call');
    const state = () => browser.run(() => `${texts('#sites th[aria-sort]')} ${all('#sites th[aria-sort]')[0].ariaSort} ${texts('#sites td')[0]}`);
    check('a table shows how it is sorted', await state() === 'Share descending MPI_Win_lock');
    await browser.press(heading, 'Enter');
    check('the keyboard sorts a table', await state() === 'Call ascending MPI_Pcontrol');
    await browser.click(heading);
    check('a second click reverses the order', await state() === 'Call descending MPI_Win_unlock');
}

async function sites() {
    await browser.click(() => all('#sites [type=checkbox]')[0]);
    await expect('the sites can be limited to one-sided calls', () => rowsOf('#sites').length === 4 && !/Pcontrol/.test(rowsOf('#sites')));
    await browser.press(() => all('#sites select')[0], 'ArrowDown');
    await expect('the sites can be grouped by their function', () => rowsOf('#sites').length === 1 && rowsOf('#sites')[0].startsWith('take_turns|4 sites|||16|64 B|'));
    await browser.press(() => all('#sites button.toggle')[0], 'Enter');
    await expect('a group opens by the keyboard, and keeps the focus', () => all('#sites tr.member').length === 4 && document.activeElement.ariaExpanded === 'true');
    await browser.press(() => all('#sites [type=search]')[0], ...'lock');
    await expect('the sites can be filtered by name', () => /^take_turns\|2 sites/.test(rowsOf('#sites')));
}

async function singleWaits() {
    const rows = () => all('#timeline .surface').pop();
    await browser.sees(rank => histories.peek(rank), turns[3]);
    check('pointing at a wait gives its length, its target and the holder', (await tipAt(rows, 0.3, (turns[3] + 0.4) / 5)).endsWith(
        'takes 314 µs, with target rank 0\nLock contention takes 312 µs of it, for the lock that guards rank 0\'s memory\n' +
        `The lock was last held by rank ${turns[2]}`));
    await browser.click(rows, 0.3, 0.5);
    await expect('a click on a row chooses its rank', () => texts('#rank h3')[0] === 'Rank 2, on host node-2');
    await expect('the longest waits are listed with target and holder', order =>
        rowsOf('#waits')[0].match(`^Lock contention\\|312 µs\\|${order[3]}\\|MPI_Win_lock .*\\|0\\|${order[2]}$`), turns);
    await expect('the longest waits begin with the largest cause, and offer all', () => /^Lock contention,.*all causes$/.test(texts('#waits option')));
    await browser.click(() => all('#waits td button').at(-3));
    await expect('a wait in the list leads to its place on the timeline', () => timeAxis.to - timeAxis.from < 418e-6);
    await browser.click(() => named('#timeline button', 'Whole run'));
    await browser.press(rows, '+', 'ArrowRight');
    await expect('keys zoom and move the timeline', () => Math.round(timeAxis.from / 418e-6 * 8) === 3 && Math.round(timeAxis.to / 418e-6 * 8) === 7);
    await browser.click(() => named('#timeline button', 'Whole run'));
}

async function criticalPath() {
    // A quarter of the way through each turn, the line is in that turn's row.
    await expect('the critical path runs through the row of each holder in turn', order => {
        const line = all('#timeline .critical.segments')[0], {width, height} = all('#timeline .surface').pop().getBBox();
        return order.every((rank, turn) => d3.range(height).filter(y => line.isPointInStroke({x: (turn + 0.25) / 4 * width, y}))
            .map(y => Math.floor(y / height * 5)).join().match(`^${rank}(,${rank})*$`));
    }, turns);
    await expect('the critical path has its parts: four sleeps of 100 µs', () => rowsOf('#critical')[0] === 'Computation|400 µs|96 %');
    await expect('the sensitivities are listed', () => rowsOf('#sensitivity').map(row => row.split('|')[0]).join() === 'latency,bandwidth,computation');
    await browser.click(() => all('#timeline [type=checkbox]')[0]);
    await expect('the critical path can be hidden', () => !all('#timeline .critical').length);
    await expect('links have their bandwidth', () => rowsOf('#network')[0].includes('|12.5 GB/s|'));
}

async function themes() {
    // The pixel is in the first holder's sleep.
    const colors = () => browser.run(rank => {
        const canvas = all('#timeline canvas').pop(), [r, g, b] = canvas.getContext('2d').getImageData(canvas.width / 8, canvas.height * (rank + 0.2) / 5, 1, 1).data;
        const swatch = getComputedStyle(named('#timeline .legend > span', 'Computation').firstChild).backgroundColor;
        return {isDark: d3.hsl(getComputedStyle(document.body).backgroundColor).l < 0.2, swatch, agrees: swatch === `rgb(${r}, ${g}, ${b})`};
    }, turns[0]);
    const light = await colors();
    await browser.emulate('', 'dark');
    const dark = await colors();
    check('the page follows the system\'s dark theme', !light.isDark && dark.isDark && dark.swatch !== light.swatch);
    check('the timeline has the legend\'s colors in both themes', light.agrees && dark.agrees);
    await browser.click(() => named('button', 'Light theme'));
    check('a button changes the theme', !(await colors()).isDark);
    await browser.emulate('', 'light');
}

async function anyRank() {
    await browser.open('many.html');
    await browser.press(() => all('#rank [type=number]')[0], ...'700', 'Enter');
    await expect('rank 700 of 1,024 has its host', () => texts('#rank h3')[0] === 'Rank 700, on host node-700');
    const order = turnsIn('many.json'), turn = order.indexOf(700), end = (turn + 1) / order.length;
    await expect('rank 700 has its wait for all earlier turns, with target and holder', (seconds, holder) =>
        rowsOf('#calls')[0].endsWith(`|Lock contention|${page.time(seconds, 4)}|1023||${holder}`), turn * 104e-6, order[turn - 1]);
    await expect('rank 700 has its peer', () => rowsOf('#peers').join() === '1023|node-1023|1|16 B');
    const own = () => all('#rank .surface').pop();
    check('rank 700 has its own timeline, which ends after its turn',
        /rank 700\nLock contention: 100 %\nThis call/.test(await tipAt(own, end - 0.01)) && /rank 700$/.test(await tipAt(own, end + 0.01)));
    await browser.resize(390);
    await expect('a hot target among 1,024 ranks is a column that the frame does not hide', () => {
        const canvas = all('#traffic canvas')[0];
        return canvas.width <= Math.ceil(canvas.getBoundingClientRect().width) && canvas.getContext('2d').getImageData(canvas.width - 3, canvas.height / 2, 1, 1).data[3] === 255;
    });
    await browser.resize(1280);
    await browser.click(() => named('#peers td button', '1023'));
    await expect('a peer leads to its own rank, which all others target', () => /sends: 1,023, with 16 KiB and 1,023 peers/.test(texts('#peers .note')[1]));
}

async function otherRuns() {
    await browser.open('plain.html', '#rank=700');
    await expect('a run that was saved without a timeline has each rank, by its address', () => texts('#rank h3')[0] === 'Rank 700, on host node-700');
    await expect('a run that was saved without a timeline has its critical path drawn', () => all('#critical .critical.segments')[0].getTotalLength() > 500);
    await expect('a run that was saved without a timeline says how to get one', () => /--json FILE --timeline/.test(texts('#no-timeline')));
    await browser.open('old.html');
    await expect('a run of the first release has its page', () => texts('h1')[0] === 'Predicted time: 418 µs' && rowsOf('#peers').length === 4);
    await browser.open('races.html');
    await browser.click(() => all('#races button.toggle')[0]);
    await expect('a race has its two accesses, and opens to what is missing', () =>
        /^unordered\|1\|rank .: MPI_Put.*\|rank .: MPI_Put.*\|8 B of rank 0, at byte 0/.test(rowsOf('#races')[0]) && /MPI_Win_fence/.test(rowsOf('#races')[1]));
    await browser.open('cut.partial.html');
    await expect('a partial page says so in its title and its heading', () => document.title.startsWith('PARTIAL') &&
        /^Partial report/.test(texts('h1')) && !/Predicted/.test(texts('main')) && all('#timeline canvas').length > 0);
}

async function sweep() {
    await browser.open('plots/sweep.html');
    await browser.press(() => all('select')[1], 'ArrowDown');
    await expect('ten series have ten colors', () => new Set(all('.series', all('#plots svg')[0]).map(series => series.getAttribute('fill'))).size === 10);
    await expect('no point hides another', () => all('#plots svg').length === 6 && all('#plots svg').every(plot => {
        const places = all('.mark .symbol', plot).map(mark => mark.transform.baseVal[0].matrix);
        return places.length === 20 && places.every(a => places.every(b => a === b || Math.hypot(a.e - b.e, a.f - b.f) >= 6.9));
    }));
    await expect('twelve points on each other stay inside the plot', () => [24, 276].every(x => {
        const marks = d3.range(12).map(() => ({x, y: 0}));
        return spread(marks, 300) && marks.every(mark => mark.x > 0 && mark.x <= 300);
    }));
    const sameScale = () => browser.run(() => texts('.axis text', all('#plots svg')[0]).join() === texts('.axis text', all('#plots svg')[3]).join());
    check('panels have the same scale', await sameScale());
    await browser.click(() => all('#plots [type=checkbox]')[0]);
    check('panels can have their own scales, and then say so', !await sameScale() && await browser.run(() => /has its own scale/.test(texts('#plots .note'))));
    await browser.press(() => all('.legend button')[2], 'Enter');
    await expect('the legend picks out a series', () => all('.series:not(.dimmed) .mark', all('#plots svg')[0]).length === 2);
    await browser.click(() => all('#points button.toggle')[0]);
    await expect('a point opens to its summary', () => texts('#points pre')[0].startsWith('rmasim: predicted time 400 us, for 1 rank'));
    await Promise.all([browser.expect('Page.loadEventFired'), browser.click(() => all('#points a').pop())]);
    await expect('a point links to its own page', () => texts('h1')[0] === 'Predicted time: 6 ms');
}

async function comparison() {
    await browser.open('compare.html');
    await expect('a comparison leads with its verdict, and says that it fails', () => /more time than A: 106.4 ms against 418 us/.test(texts('h1')) && all('.grave').length === 1);
    await expect('a comparison has its parts and sites', () => rowsOf('#parts')[0].startsWith('Lock contention|125 µs|') && /^MPI_Win_lock\|.*\|4 → 1,023\|/.test(rowsOf('#sites')[0]));
    await browser.press(() => all('#sites [type=search]')[0], ...'flush');
    await expect('the sites of a comparison can be filtered', () => rowsOf('#sites').length === 1);
}

// What is wrong with the layout, in words.
function layoutFaults() {
    const width = document.documentElement.clientWidth, boxOf = element => element.getBoundingClientRect();
    const blocks = all('.plot, .scroll').map(boxOf), lines = element => {
        const range = document.createRange();
        range.selectNodeContents(element);
        return new Set([...range.getClientRects()].map(box => Math.round(box.bottom / 12))).size;
    };
    const overlap = (a, b) => a !== b && Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    return [
        document.documentElement.scrollWidth > width && 'the page scrolls sideways',
        all('.plot svg').some(plot => boxOf(plot).right > width) && 'a plot is cut off',
        blocks.some(a => blocks.some(b => overlap(a, b))) && 'plots or tables cover each other',
        all('.plot svg').some(plot => Math.abs(boxOf(plot).width / plot.viewBox.baseVal.width - 1) > 0.06) && 'a plot is not drawn for this width',
        all('#timeline .plot').some(plot => boxOf(plot).width < 0.85 * Math.min(width, 1200)) && 'the timeline does not fill the width',
        all('td').some(cell => !cell.children.length && /^\S{1,40}$/.test(cell.textContent) && !/-/.test(cell.textContent) && lines(cell) > 1) && 'a name is broken',
    ].filter(Boolean).join(', ');
}

// Whether the PDF fills anything with that color.
function paints(pdf, color) {
    const streams = pdf.toString('latin1').split(/>>\s*stream\n/).slice(1).map(stream => {
        try {
            return inflateSync(Buffer.from(stream.split('\nendstream')[0], 'latin1')).toString('latin1');
        } catch {
            return '';
        }
    });
    return [...streams.join().matchAll(/([\d.]+) ([\d.]+) ([\d.]+) rg/g)].some(match => match.slice(1).every((value, i) => Math.abs(255 * value - color[i]) < 1));
}

async function holdsUp(path, kind, color) {
    await browser.open(path);
    for (const width of [390, 1024, 1600]) {
        await browser.resize(width);
        const faults = await browser.run(layoutFaults);
        check(`${kind} holds up when it is resized to ${width} pixels${faults && `: ${faults}`}`, !faults);
    }
    await browser.emulate('', 'dark');
    check(`${kind} is printed with its colors, those of the light theme`, paints(await browser.print(), color));
    await expect(`${kind} is dark again after printing`, () => page.isDark());

    // A4 has 718 pixels between its margins.
    await browser.run(() => dispatchEvent(new Event('beforeprint')));
    await browser.emulate('print', 'light');
    await browser.resize(718);
    const faults = await browser.run(layoutFaults);
    check(`${kind} fits on paper, to the end of each plot and table${faults && `: ${faults}`}`, !faults);
    await browser.emulate('', 'light');
    await browser.resize(1280);
}

(async () => {
    browser = await Browser.start();
    try {
        await browser.resize(1280);
        await browser.open('five.html');
        for (const part of [sorting, sites, singleWaits, criticalPath, themes, anyRank, otherRuns, sweep, comparison])
            await part();
        await holdsUp('five.html', 'the page of a run', [0xc9, 0xce, 0xd6]);
        await holdsUp('plots/sweep.html', 'the page of a sweep', [0x00, 0x72, 0xb2]);
        await holdsUp('compare.html', 'the page of a comparison', [0xc9, 0xce, 0xd6]);
        check(`no script of any page fails, and none fetches anything${browser.faults.map(fault => `: ${fault.split('\n')[0]}`).join('')}`, !browser.faults.length);
        console.log('done: all was tried');
    } finally {
        browser.close();
    }
})();
