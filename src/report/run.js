// What the sections of a run's page share. page.data is the JSON of docs/reports.md, with shorter lists, and with
// `per_rank` packed as history.js describes. Whatever an earlier release did not save may be missing.
'use strict';
const data = page.data;

// Of anything with `time` and `waits`.
const partsOf = ({time, waits}) =>
    Object.entries({computation: time.computation, software: time.software, transfer: time.transfer, ...waits})
        .map(([name, seconds]) => ({...page.part(name), seconds})).filter(part => part.seconds > 0);
const mpiPartsOf = item => partsOf(item).filter(part => part.name !== 'computation');
const secondsIn = parts => d3.sum(parts, part => part.seconds);
const largestFirst = parts => parts.slice().sort((a, b) => b.seconds - a.seconds);
const allSeconds = secondsIn(partsOf(data));
const isWait = name => !['computation', 'software', 'transfer'].includes(name);

// The timeline's axis begins where the region opens.
const origin = data.region?.start_seconds ?? 0;

const sitesById = new Map(data.sites.map(site => [site.id, site]));
const placeOf = site => (site.call ?? 'MPI') + (site.source ? ` at ${site.source}` : '');
const siteLabel = id => sitesById.has(id) ? placeOf(sitesById.get(id)) : 'a call that is not among the largest';

function windowLabel(id) {
    const window = data.windows[id];
    if (!window)
        return null;
    return window.name ?? (window.count > 1 ? `${window.count} windows, from #${window.first}` : `#${window.first}`);
}

function rankRange(first, count) {
    const last = Math.min(first + count, data.ranks) - 1;
    return last > first ? `ranks ${first} to ${last}` : `rank ${first}`;
}

// Other sections tell the one about a single rank what to show: a rank, and perhaps a span of time.
const navigation = d3.dispatch('rank');

// A column of ranks, each of which leads there.
const rankColumn = (title, rankOf, spanOf = () => null) => ({
    title, value: rankOf, format: String, ascends: true,
    draw(cell, row) {
        if (Number.isInteger(rankOf(row)))
            page.button(cell, rankOf(row), () => navigation.rank(rankOf(row), spanOf(row))).attr('class', 'plain link');
    },
});

function drawBar(parent, parts, full, describe) {
    const bar = parent.append('div').attr('class', 'bar');
    bar.selectAll('div').data(parts).enter().append('div').call(page.tooltip, describe).call(page.paint)
        .style('width', part => `${100 * part.seconds / full}%`);
    return bar;
}

function drawShares(parent, parts) {
    const all = secondsIn(parts);
    drawBar(parent, parts, all, part => [`${part.label}: ${page.time(part.seconds)}, ${page.percent(part.seconds / all)}`, part.meaning])
        .classed('large', true);
}

// A table under a heading of its own.
function titledTable(parent, title, ...rest) {
    const box = parent.append('div');
    box.append('h3').text(title);
    new Table(box, ...rest);
    return box;
}
