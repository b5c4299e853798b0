// A sweep's page: its times, speed-ups and efficiencies across one axis, and a table of all points.
'use strict';
const {plan, rows, repeats} = page.data;
const palette = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#1d2430', '#8c6d31'];
const symbols = ['circle', 'square', 'triangle-up', 'diamond', 'cross'];
const mostPanels = 24;

// An axis is a key with those that are paired with it.
const keys = page.data.numbers.map((numbers, index) => ({...plan.keys[index], numbers, index}));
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
const varied = axes.filter(axis => axis.values.length > 1);
const positionOf = (row, axis) => row.positions[axis.index];
const describe = (row, someAxes) =>
    someAxes.flatMap(axis => axis.keys).map(key => `${key.name} = ${key.values[row.positions[key.index]]}`).join(', ');

// Groups the rows that agree on these axes.
function groupBy(someRows, someAxes) {
    return d3.nest().key(row => describe(row, someAxes)).entries(someRows);
}

const ratio = value => String(Number(value.toPrecision(3)));
const measures = [
    {title: 'Simulated time', field: 'seconds', format: page.time, hasSpread: repeats > 1},
    plan.compare !== null && {title: 'Speed-up', field: 'speedup', format: ratio},
    page.data.scales && {title: 'Efficiency', field: 'efficiency', format: page.percent, isLinear: true},
].filter(Boolean);

function largestWait(row) {
    const [name, share] = Object.entries(row.waits).sort((a, b) => b[1] - a[1])[0] ?? [];
    return share >= 0.005 ? `${name.replaceAll('_', ' ')}, ${page.percent(share)}` : null;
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
    frame.append('g').attr('class', 'axis')
        .call(d3.svg.axis().scale(up.scale).orient('left').tickValues(up.ticks).tickFormat(tick => measure.format(tick))
            .innerTickSize(-width).outerTickSize(0).tickPadding(6))
        .selectAll('line').style('stroke', '#e3e6eb');
    const room = Math.max(6, Math.floor(width / axis.values.length / 7));
    let free = -Infinity;
    for (const position of d3.range(axis.values.length).sort((a, b) => across.at(a) - across.at(b))) {
        const whole = axis.numbers ? axis.values[position] : axis.labels[position], x = across.at(position);
        const label = whole.length > room ? `…${whole.slice(1 - room)}` : whole;
        if (x - 3.5 * label.length < free)
            continue;
        free = x + 3.5 * label.length;
        frame.append('text').attr({class: 'label', x, y: height + 18, 'text-anchor': 'middle'}).text(label)
            .append('title').text(axis.labels[position]);
    }
    frame.append('text').attr({class: 'label', x: width / 2, y: height + 38, 'text-anchor': 'middle'})
        .text(`${axis.numbers ? axis.name : axis.title}${across.isLog ? ' (log scale)' : ''}`);
}

function drawPlot(parent, measure, axis, series) {
    const margin = {left: 64, top: 10, right: 12, bottom: 46}, width = 470, height = 240;
    const isShown = row => row[measure.field] !== null, shown = series.flatMap(one => one.values).filter(isShown);
    if (!shown.length)
        return;
    const across = scaleAcross(axis, width), up = scaleUp(measure, shown, height);
    const figure = parent.append('div').style('flex-grow', 0).style('flex-basis', '546px');
    figure.append('h3').text(`${measure.title}${up.isLog ? ' (log scale)' : ''}`);
    const frame = figure.append('svg')
        .attr('viewBox', `0 0 ${margin.left + width + margin.right} ${margin.top + height + margin.bottom}`)
        .append('g').attr('transform', `translate(${margin.left},${margin.top})`);
    drawFrame(frame, measure, axis, across, up, width, height);

    const step = Math.min(48, across.band / series.length);
    series.forEach((one, i) => {
        const x = row => across.at(positionOf(row, axis)) + step * (i - (series.length - 1) / 2);
        const y = row => up.scale(row[measure.field]);
        const group = frame.append('g').attr('fill', one.color), sorted = one.values.slice().sort((a, b) => x(a) - x(b));
        if (axis.numbers) {
            group.append('path').attr({fill: 'none', stroke: one.color, 'stroke-width': 2})
                .attr('d', d3.svg.line().defined(isShown).x(x).y(y)(sorted));
        }
        const marks = group.selectAll('g').data(sorted.filter(isShown)).enter().append('g').attr('class', 'mark');
        // A bar's length would mean nothing on a log scale.
        if (axis.numbers || up.isLog) {
            marks.append('path').attr('d', d3.svg.symbol().type(symbols[i % symbols.length]).size(56))
                .attr('transform', row => `translate(${x(row)},${y(row)})`);
        } else {
            marks.append('rect').attr({x: row => x(row) - 0.45 * step, width: 0.9 * step, y, height: row => height - y(row)});
        }
        if (measure.hasSpread) {
            marks.append('path').attr('stroke', '#1d2430')
                .attr('d', row => `M${x(row) - 4},${up.scale(row.least)}h8m-4,0V${up.scale(row.most)}m-4,0h8`);
        }
        page.tooltip(marks, tooltipLines);
    });
}

function drawPlots(parent, axis, panelAxis) {
    parent.selectAll('*').remove();
    const seriesAxes = varied.filter(other => other !== axis && other !== panelAxis);
    const panels = groupBy(rows, panelAxis && panelAxis !== axis ? [panelAxis] : []);
    for (const panel of panels.slice(0, mostPanels)) {
        const section = panel.key ? page.section(panel.key, null, parent) : parent;
        const series = groupBy(panel.values, seriesAxes)
            .map((one, i) => ({...one, label: one.key, color: palette[i % palette.length]}));
        if (seriesAxes.length)
            page.legend(section, series);
        const columns = section.append('div').attr('class', 'columns');
        for (const measure of measures)
            drawPlot(columns, measure, axis, series);
    }
    if (panels.length > mostPanels)
        parent.append('p').attr('class', 'note').text(`The table has the other ${panels.length - mostPanels} values.`);
}

function drawChoices(section) {
    const chosen = {across: varied.find(axis => axis.name === 'np') ?? varied.findLast(axis => axis.numbers) ?? varied.at(-1)};
    chosen.panels = varied.length > 2 ? varied.find(axis => axis !== chosen.across) : null;
    const controls = section.append('p'), plots = section.append('div');
    const addChoice = (text, field, options) => {
        const select = controls.append('label').style('margin-right', '20px').text(text).append('select');
        select.selectAll('option').data(options).enter().append('option').text(axis => axis ? axis.title : 'no')
            .property('selected', axis => axis === chosen[field]);
        select.on('change', () => {
            chosen[field] = options[select.property('selectedIndex')];
            drawPlots(plots, chosen.across, chosen.panels);
        });
    };
    if (varied.length > 1) {
        addChoice('Across: ', 'across', varied);
        addChoice('Separate plots: ', 'panels', [null, ...varied]);
    }
    drawPlots(plots, chosen.across, chosen.panels);
}

function drawTable(section) {
    const number = (title, field, format) => ({title, value: row => row[field], format});
    const keyColumn = key => ({
        title: key.name,
        value: row => -row.positions[key.index],
        draw: (cell, row) => cell.text(key.values[row.positions[key.index]]).attr('title', `rmasim ${row.command}`),
    });
    page.table(section, [
        ...keys.map(keyColumn),
        ...measures.map(measure => number(measure.title, measure.field, measure.format)),
        ...rows.some(row => row.uncertainty) ? [number('Uncertainty', 'uncertainty', page.time)] : [],
        ...rows.some(row => row.insignificant) ? [{title: 'Not significant', value: row => row.insignificant ? '~' : null}] : [],
        ...repeats > 1 ? [number('Std. dev.', 'deviation', page.time), number('Min', 'least', page.time),
                          number('Max', 'most', page.time)] : [],
        {title: 'Largest wait, of all time', value: largestWait},
        ...rows.some(row => row.status !== 'ok') ? [{title: 'Status', value: row => row.status}] : [],
    ], rows, 200);
}

page.main.append('h1').text(`Sweep of ${varied.map(axis => axis.title).join(' × ') || 'seeds'}`);
page.main.append('p').attr('class', 'note').text(`rmasim ${page.data.command}`);
for (const note of page.data.notes)
    page.main.append('p').attr('class', 'caveat').text(note);
const spread = repeats > 1 ? `Times are means over ${repeats} seeds, and whiskers span the least and the most.` : '';
if (varied.length)
    drawChoices(page.section('Plots', `${page.data.explanation} ${spread}`));
drawTable(page.section('All points', 'Point at a value to see the command that runs its row alone.'));
