// A sweep's page: its times, speed-ups and efficiencies across one axis, and a table of all points.
'use strict';
const {plan, repeats, details} = page.data;
const mostPanels = 24, mostSeries = 48, mostPoints = 3000;

// An axis is a key with those that are paired with it.
const keys = page.data.numbers.map((numbers, index) => ({...plan.keys[index], numbers}));
const axes = [];
for (const key of keys) {
    if (key.paired)
        axes.at(-1).keys.push(key);
    else
        axes.push({...key, keys: [key]});
}
for (const axis of axes) {
    axis.title = axis.keys.map(key => key.name).join(', ');
    axis.labels = axis.values.map((_, position) => axis.keys.map(key => key.values[position]).join(', '));
    if (new Set(axis.numbers).size < axis.values.length)
        axis.numbers = null;
}
// The last axis changes fastest.
axes.reduceRight((stride, axis) => (axis.stride = stride) * axis.values.length, 1);
const rows = page.data.rows.map((row, index) => ({seconds: null, speedup: null, efficiency: null, runs: repeats, ...row, index}));
const varied = axes.filter(axis => axis.values.length > 1);
const positionOf = (row, axis) => Math.floor(row.index / axis.stride) % axis.values.length;
const describe = (row, someAxes) =>
    someAxes.flatMap(axis => axis.keys.map(key => `${key.name} = ${key.values[positionOf(row, axis)]}`)).join(', ');

// Groups the rows that agree on these axes.
function groupBy(someRows, someAxes) {
    return d3.nest().key(row => describe(row, someAxes)).entries(someRows);
}

const ratio = value => String(Number(value.toPrecision(3)));
const measures = [
    {title: 'Simulated time', field: 'seconds', format: seconds => page.time(seconds), hasSpread: repeats > 1},
    plan.compare !== null && {title: 'Speed-up', field: 'speedup', format: ratio},
    page.data.scales && {title: 'Efficiency', field: 'efficiency', format: page.percent, isLinear: true},
].filter(Boolean);

const largestWait = ({wait}) => wait ? `${wait[0].replaceAll('_', ' ')}, ${page.percent(wait[1])}` : null;

// No two series have the same color. Symbols and dashes help where colors are close, and on grey paper.
function styleOf(index, count) {
    const few = [{color: '#0072b2', dark: '#3d9be0'}, {color: '#d55e00'}, {color: '#009e73'}, {color: '#cc79a7'}, {color: '#e69f00'},
                 {color: '#56b4e9', dark: '#a5dcfb'}, {color: '#1d2430', dark: '#e4e8ee'}, {color: '#8c6d31', dark: '#a88a4e'}];
    const shade = lightness => String(d3.hcl(250 + 360 * index / count, 55, lightness[index % 3]));
    const symbols = ['circle', 'square', 'triangle-up', 'diamond', 'cross', 'triangle-down'], dashes = [[], [7, 4], [2, 3], [10, 3, 2, 3], [4, 6]];
    return {...count <= few.length ? few[index] : {color: shade([38, 68, 52]), dark: shade([55, 82, 68])},
            symbol: d3.svg.symbol().type(symbols[index % symbols.length]).size(64)(), dash: dashes[index % dashes.length]};
}

function tooltipLines(row) {
    return [
        describe(row, axes),
        ...measures.filter(each => row[each.field] !== null).map(each => `${each.title}: ${each.format(row[each.field])}`),
        repeats > 1 && `From ${page.time(row.least)} to ${page.time(row.most)} in ${row.runs} runs`,
        largestWait(row) && `Largest wait: ${largestWait(row)}`,
    ].filter(Boolean);
}

// Gives each position on the axis its place, and each of several series its room there if the values are words.
function scaleAcross(axis, width) {
    if (!axis.numbers) {
        const bands = d3.scale.ordinal().domain(d3.range(axis.values.length)).rangeBands([0, width], 0.25);
        return {at: position => bands(position) + bands.rangeBand() / 2, band: bands.rangeBand()};
    }
    const [least, most] = d3.extent(axis.numbers), isLog = least > 0 && most / least >= 8;
    const scale = (isLog ? d3.scale.log() : d3.scale.linear()).domain([least, most]).range([24, width - 24]);
    return {at: position => scale(axis.numbers[position]), band: 0, isLog};
}

function scaleUp(measure, shown, height) {
    const least = d3.min(shown, row => measure.hasSpread ? row.least : row[measure.field]);
    const most = d3.max(shown, row => measure.hasSpread ? row.most : row[measure.field]);
    const isLog = !measure.isLinear && least > 0 && most / least > 30;
    if (!isLog) {
        const scale = d3.scale.linear().domain([0, most || 1]).range([height, 0]).nice(5);
        return {scale, ticks: scale.ticks(5)};
    }
    const scale = d3.scale.log().domain([least / 1.3, most * 1.3]).range([height, 0]);
    const leads = most / least > 1000 ? '1' : '125';
    return {scale, ticks: scale.ticks().filter(tick => leads.includes(tick.toExponential(0)[0])), isLog};
}

function drawFrame(frame, measure, axis, across, up, width, height) {
    frame.append('g').attr('class', 'axis grid')
        .call(d3.svg.axis().scale(up.scale).orient('left').tickValues(up.ticks).tickFormat(tick => measure.format(tick))
            .innerTickSize(-width).outerTickSize(0).tickPadding(6));
    const room = Math.max(6, Math.floor(width / axis.values.length / 7));
    let free = -Infinity;
    for (const position of d3.range(axis.values.length).sort((a, b) => across.at(a) - across.at(b))) {
        const whole = axis.numbers ? axis.values[position] : axis.labels[position], x = across.at(position);
        const label = whole.length > room ? `…${whole.slice(1 - room)}` : whole;
        if (x - 3.5 * label.length < free)
            continue;
        free = x + 3.5 * label.length + 4;
        frame.append('text').attr({class: 'label', x, y: height + 18, 'text-anchor': 'middle'}).text(label)
            .append('title').text(axis.labels[position]);
    }
    frame.append('text').attr({class: 'label', x: width / 2, y: height + 38, 'text-anchor': 'middle'})
        .text(`${axis.numbers ? axis.name : axis.title}${across.isLog ? ' (log scale)' : ''}`);
}

// Moves marks that would hide each other side by side, but not as far as the next value, nor out of the plot.
// Returns whether any moved.
function spread(marks, width) {
    const near = 7, places = [...new Set(marks.map(mark => mark.x))].sort(d3.ascending);
    let hasMoved = false;
    for (const {values} of d3.nest().key(mark => mark.x).entries(marks)) {
        const x = values[0].x, at = d3.bisectLeft(places, x), clusters = [];
        const room = 0.8 * Math.min(120, x - (places[at - 1] ?? -Infinity), (places[at + 1] ?? Infinity) - x);
        for (const mark of values.sort((a, b) => a.y - b.y)) {
            if (mark.y - clusters.at(-1)?.at(-1).y < near)
                clusters.at(-1).push(mark);
            else
                clusters.push([mark]);
        }
        for (const cluster of clusters.filter(each => each.length > 1)) {
            const step = Math.min(9, room / cluster.length), span = step * (cluster.length - 1);
            const first = Math.max(near, Math.min(x - span / 2, width - span));
            cluster.forEach((mark, i) => { mark.x = first + step * i; });
            hasMoved = true;
        }
    }
    return hasMoved;
}

function drawMarks(group, marks, measure, up, barWidth, height) {
    const each = group.selectAll('g').data(marks).enter().append('g').attr('class', 'mark');
    if (barWidth) {
        each.append('rect').attr({x: ({x}) => x - barWidth / 2, width: barWidth, y: ({y}) => y, height: ({y}) => height - y});
    } else {
        each.append('path').attr({class: 'symbol', d: mark => mark.series.symbol, transform: ({x, y}) => `translate(${x},${y})`});
    }
    if (measure.hasSpread) {
        each.append('path').attr('class', 'whisker')
            .attr('d', ({x, row}) => `M${x - 4},${up.scale(row.least)}h8m-4,0V${up.scale(row.most)}m-4,0h8`);
    }
    page.tooltip(each, mark => tooltipLines(mark.row));
}

// `scaled` are the rows that the scale must hold. Returns whether marks were spread.
function drawPlot(parent, measure, axis, series, scaled, outerWidth) {
    const margin = {left: 64, top: 10, right: 12, bottom: 46}, width = outerWidth - margin.left - margin.right, height = 240;
    const isShown = row => row[measure.field] !== null;
    if (!series.some(one => one.rows.some(isShown)))
        return false;
    const across = scaleAcross(axis, width), up = scaleUp(measure, scaled.filter(isShown), height);
    const figure = parent.append('div').attr('class', 'figure plot').style('flex', `0 1 ${outerWidth}px`);
    figure.append('h3').text(`${measure.title}${up.isLog ? ' (log scale)' : ''}`);
    const frame = figure.append('svg').attr('viewBox', `0 0 ${outerWidth} ${margin.top + height + margin.bottom}`)
        .append('g').attr('transform', `translate(${margin.left},${margin.top})`);
    drawFrame(frame, measure, axis, across, up, width, height);

    const step = Math.min(48, across.band / series.length);
    const marks = series.map((one, i) => one.rows.map(row => ({
        row, series: one, x: across.at(positionOf(row, axis)) + step * (i - (series.length - 1) / 2), y: up.scale(row[measure.field]),
    })).sort((a, b) => a.x - b.x));
    const addGroup = one => frame.append('g').datum(one).attr({class: 'series', fill: page.color(one)});
    // All lines lie under all marks, and go through the true places.
    for (const [i, one] of axis.numbers ? series.entries() : []) {
        addGroup(one).append('path').attr({fill: 'none', stroke: page.color(one), 'stroke-width': 2, 'stroke-dasharray': one.dash.join(' ') || null})
            .attr('d', d3.svg.line().defined(mark => isShown(mark.row)).x(mark => mark.x).y(mark => mark.y)(marks[i]));
    }
    const shown = marks.map(some => some.filter(mark => isShown(mark.row)));
    if (axis.numbers && shown.flat().length > mostPoints)
        return false;
    const hasMoved = axis.numbers && spread(shown.flat(), width);
    // A bar's length would mean nothing on a log scale.
    series.forEach((one, i) => drawMarks(addGroup(one), shown[i], measure, up, axis.numbers || up.isLog ? 0 : 0.9 * step, height));
    return hasMoved;
}

function drawSample(canvas, one) {
    const context = Object.assign(canvas, {width: 72, height: 28}).getContext('2d');
    context.setTransform(2, 0, 0, 2, 36, 14);
    Object.assign(context, {fillStyle: page.color(one), strokeStyle: page.color(one), lineWidth: 2});
    context.setLineDash(one.dash);
    context.stroke(new Path2D('M-18,0H18'));
    context.fill(new Path2D(one.symbol));
}

// An entry picks out its series in all plots: while it is pointed at, or from a click until the next.
function drawLegend(parent, plots, series, chosen) {
    const pick = key => {
        plots.selectAll('.series').classed('dimmed', one => key !== null && one.key !== key);
        plots.selectAll('.legend button').attr('aria-pressed', one => one.key === chosen.picked);
    };
    const buttons = page.legend(parent, series.map(one => ({label: '', one}))).append('button').datum(({one}) => one).attr('class', 'plain');
    buttons.append('canvas').each(function (one) { drawSample(this, one); });
    buttons.append('span').text(one => one.key);
    buttons.on('mouseenter', one => pick(one.key)).on('mouseleave', () => pick(chosen.picked)).on('click', one => {
        chosen.picked = chosen.picked === one.key ? null : one.key;
        pick(chosen.picked);
    });
    return () => pick(series.some(one => one.key === chosen.picked) ? chosen.picked : null);
}

function drawPlots(parent, chosen) {
    const axis = chosen.across, room = page.widthOf(parent), perRow = Math.max(1, Math.floor((room + 40) / (page.isPrinting ? 360 : 400)));
    const width = Math.min(620, Math.floor((room + 40) / Math.min(perRow, Math.max(2, measures.length))) - 40);
    // The page must not get shorter in between, or it would scroll.
    parent.style('min-height', `${parent.node().offsetHeight}px`).selectAll('*').remove();
    const seriesAxes = varied.filter(other => other !== axis && other !== chosen.panels);
    const panels = groupBy(rows, chosen.panels && chosen.panels !== axis ? [chosen.panels] : []);
    const seriesKeys = groupBy(panels[0].values, seriesAxes).map(one => one.key), count = Math.min(seriesKeys.length, mostSeries);
    const pointsEach = count * axis.values.length, panelCount = Math.max(1, Math.min(mostPanels, Math.floor(mostPoints / pointsEach)));
    const notes = page.note(parent, '');
    let hasMoved = false, keepPicked = () => {};
    for (const panel of panels.slice(0, panelCount)) {
        const section = panel.key ? page.section(panel.key, null, parent) : parent;
        const series = groupBy(panel.values, seriesAxes).slice(0, count).map((one, i) => ({key: one.key, rows: one.values, ...styleOf(i, count)}));
        if (seriesAxes.length)
            keepPicked = drawLegend(section, parent, series, chosen);
        const columns = section.append('div').attr('class', 'columns');
        for (const measure of measures)
            hasMoved = drawPlot(columns, measure, axis, series, chosen.sharesScales ? rows : panel.values, width) || hasMoved;
    }
    keepPicked();
    notes.text([
        panels.length > 1 && (chosen.sharesScales ? 'All plots of a measure have the same scale.' : 'Each plot has its own scale: compare their numbers, not their heights.'),
        hasMoved && 'Points that would hide each other are moved side by side.',
        seriesKeys.length > count && `Only the first ${count} of ${page.count(seriesKeys.length)} series are drawn.`,
        axis.numbers && pointsEach > mostPoints && 'There are too many points to mark each.',
        panels.length > panelCount && `Only ${panelCount} of the ${page.count(panels.length)} values have plots. The table has all.`,
    ].filter(Boolean).join(' '));
    parent.style('min-height', null);
}

function drawChoices(section) {
    const across = varied.find(axis => axis.name === 'np') ?? varied.findLast(axis => axis.numbers) ?? varied.at(-1);
    const chosen = {across, panels: varied.length > 2 ? varied.find(axis => axis !== across) : null, sharesScales: true, picked: null};
    const controls = page.controls(section), plots = section.append('div');
    const choose = change => drawPlots(plots, Object.assign(chosen, change));
    const addMenu = (text, field, options) => page.menu(controls, text, options.map(axis => axis ? axis.title : 'no'),
        index => choose({[field]: options[index]}), options.indexOf(chosen[field]));
    if (varied.length > 1) {
        addMenu('Across:', 'across', varied);
        addMenu('Separate plots:', 'panels', [null, ...varied]);
        page.checkbox(controls, 'Same scale in separate plots', true, sharesScales => choose({sharesScales}));
    }
    page.keepPainted(() => choose({}));
}

function drawDetail(cell, {command, summary}) {
    cell.append('code').text(`rmasim ${command}`);
    cell.append('pre').text(summary ?? 'It has no summary.');
}

function drawTable(section) {
    const number = (title, field, format) => ({title, value: row => row[field], format});
    const keyColumns = axis => axis.keys.map(key => ({
        title: key.name,
        value: row => key.numbers?.[positionOf(row, axis)] ?? positionOf(row, axis),
        draw: (cell, row) => cell.text(key.values[positionOf(row, axis)]),
    }));
    const pageColumn = {title: '', value: () => null, draw: (cell, row) =>
        details[row.index].page && cell.append('a').attr('href', details[row.index].page).text('Page')};
    new Table(section, [
        ...axes.flatMap(keyColumns),
        ...measures.map(measure => number(measure.title, measure.field, measure.format)),
        ...rows.some(row => row.uncertainty) ? [number('Uncertainty', 'uncertainty', page.time)] : [],
        ...rows.some(row => row.insignificant) ? [{title: 'Not significant', value: row => row.insignificant ? '~' : null}] : [],
        ...repeats > 1 ? [number('Std. dev.', 'deviation', page.time), number('Min', 'least', page.time),
                          number('Max', 'most', page.time)] : [],
        {title: 'Largest wait, of all time', value: largestWait},
        ...rows.some(row => row.status) ? [{title: 'Status', value: row => row.status ?? 'ok'}] : [],
        ...details.some(detail => detail.page) ? [pageColumn] : [],
    ], rows, {shown: 200, detail: row => details[row.index] && (cell => drawDetail(cell, details[row.index]))});
}

page.main.append('h1').text(`Sweep of ${varied.map(axis => axis.title).join(' × ') || 'seeds'}`);
page.note(page.main, `rmasim ${page.data.command}`);
for (const note of page.data.notes)
    page.main.append('p').attr('class', 'caveat').text(note);
const whiskers = repeats > 1 ? `Times are means over ${repeats} seeds, and whiskers span the least and the most.` : '';
if (varied.length)
    drawChoices(page.section('Plots', `${page.data.explanation} ${whiskers}`).attr('id', 'plots'));
const points = page.section('All points').attr('id', 'points');
page.hint(points, details.length ? 'Open a row for its command and its summary. The points\' pages are files of their own.' :
    'The sweep is too large for a summary and a page of each point. `rmasim report` makes them from a report in the sweep\'s folder.');
drawTable(points);
