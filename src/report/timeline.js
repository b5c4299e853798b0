// The zoomable timeline, and the lock queues below it.
//
// page.data.timeline is a grid of `rows` by `columns` cells, each `ranks_per_row` ranks by `slice_seconds`. `parts` and
// `epochs` have a layer for each name: in base64, a byte a cell, row after row, with 255 for all of the cell's time.
// `sites` has two bytes a cell: 1 more than the id of the site that the row's first rank was in, or 0. `waiting` and
// `longest` have, for each column, the most requests that waited for any lock, and for a single one.
'use strict';

const EPOCHS = {
    lock: {label: 'Lock', color: '#1d2430'},
    lock_all: {label: 'Lock all', color: '#4daf4a'},
    fence: {label: 'Fence', color: '#80cdc1'},
    access: {label: 'Access (start to complete)', color: '#01665e'},
    exposure: {label: 'Exposure (post to wait)', color: '#dfc27d'},
};
const MARGIN = {left: 64, right: 24, top: 6, bottom: 40};

function rankRange(first, count) {
    const last = Math.min(first + count, page.data.ranks) - 1;
    return last > first ? `ranks ${first} to ${last}` : `rank ${first}`;
}

function shareLines(shares) {
    return shares.filter(([, share]) => share >= 0.005).sort((a, b) => b[1] - a[1])
        .map(([label, share]) => `${label}: ${page.percent(share)}`);
}

function decode(base64) {
    const text = atob(base64), bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++)
        bytes[i] = text.charCodeAt(i);
    return bytes;
}

// Sums along each row, so that the mean over any stretch of time takes two look-ups.
function makeLayers(encoded, styles, grid) {
    return Object.keys(encoded).map(name => {
        const cells = decode(encoded[name]), stride = grid.columns + 2, sums = new Uint32Array(grid.rows * stride);
        for (let row = 0; row < grid.rows; row++)
            for (let column = 0; column <= grid.columns; column++)
                sums[row * stride + column + 1] =
                    sums[row * stride + column] + (column < grid.columns ? cells[row * grid.columns + column] : 0);
        const upTo = (row, at) => {
            const i = row * stride + Math.floor(at);
            return sums[i] + (at % 1) * (sums[i + 1] - sums[i]);
        };
        const share = (row, from, to) => (upTo(row, to) - upTo(row, from)) / (to - from) / 255;
        const {r, g, b} = d3.rgb(styles[name].color);
        return {...styles[name], pixel: Uint8ClampedArray.of(r, g, b, 255), share};
    });
}

// Stacks the layers' shares in a column of pixels, from `bottom` up, so that every color is one of the legend's. Where
// there are too few pixels, `phase`, which varies from column to column, lets each layer have its share of the turns.
function stack(image, x, bottom, height, layers, shares, phase) {
    const scale = height / Math.max(1, d3.sum(shares) * 0.99);
    let y = 0, top = 0;
    layers.forEach((layer, i) => {
        for (top += shares[i] * scale; y < height && y + phase < top; y++)
            image.data.set(layer.pixel, 4 * ((bottom - 1 - y) * image.width + x));
    });
}

// A canvas with axes round it. `surface` takes the pointer.
function makePlot(parent, width, height, xTitle, yTitle) {
    const box = parent.append('div').attr('class', 'plot');
    const canvas = box.append('canvas').attr({width, height}).style({left: `${MARGIN.left}px`, top: `${MARGIN.top}px`});
    const area = box.append('svg')
        .attr({width: width + MARGIN.left + MARGIN.right, height: height + MARGIN.top + MARGIN.bottom})
        .append('g').attr('transform', `translate(${MARGIN.left},${MARGIN.top})`);
    const label = () => area.append('text').attr({class: 'label', 'text-anchor': 'middle'});
    label().attr('transform', `translate(${12 - MARGIN.left},${height / 2}) rotate(-90)`).text(yTitle);
    return {
        width, height, area,
        context: canvas.node().getContext('2d'),
        xTitle: label().attr({x: width / 2, y: height + 35}).text(xTitle),
        xAxis: area.append('g').attr({class: 'axis x', transform: `translate(0,${height})`}),
        yAxis: area.append('g').attr('class', 'axis y'),
        surface: area.append('rect').attr({class: 'surface', width, height, fill: 'transparent'}),
    };
}

// Labels the middle of each rank's band, on a scale from ranks to pixels.
function rankAxis(scale, orientation, ticks) {
    const [first, end] = scale.domain(), centered = scale.copy().domain([first - 0.5, end - 0.5]);
    const values = centered.ticks(ticks).filter(rank => Number.isInteger(rank) && rank < page.data.ranks);
    return d3.svg.axis().scale(centered).orient(orientation).tickValues(values).tickFormat(d3.format('d'));
}

class Timeline {
    constructor(styles, describeSite) {
        const grid = this.grid = page.data.timeline;
        this.describeSite = describeSite;
        this.parts = makeLayers(grid.parts, styles, grid);
        this.epochs = makeLayers(grid.epochs, EPOCHS, grid);
        this.sites = new DataView(decode(grid.sites).buffer);
        this.firstRow = 0;
        this.rowCount = grid.rows;
        this.width = Math.max(300, page.main.node().clientWidth - 48 - MARGIN.left - MARGIN.right);
        this.x = d3.scale.linear().domain([0, grid.seconds]).range([0, this.width]);
        // Closer than some 20 pixels a slice, there is nothing more to see.
        this.zoom = d3.behavior.zoom().x(this.x).scaleExtent([1, Math.max(1, grid.columns * 20 / this.width)])
            .on('zoom', () => this.draw());
        this.plots = [];
    }

    addPlot(parent, height, yTitle, describe) {
        const plot = makePlot(parent, this.width, height, '', yTitle);
        plot.surface.style('cursor', 'grab').call(this.zoom);
        // A plain wheel scrolls the page.
        plot.area.node().addEventListener('wheel', event => event.ctrlKey || event.stopPropagation(), {capture: true});
        page.tooltip(plot.surface, function () { return describe(...d3.mouse(this)); });
        this.plots.push(plot);
        return plot;
    }

    addRanks() {
        const grid = this.grid;
        const section = page.section('Timeline', (grid.ranks_per_row > 1 ? `Each row is the mean of ${grid.ranks_per_row} ranks` :
            'Each row is a rank') + `, in slices of ${page.time(grid.slice_seconds)}. Where a pixel holds several things, they are stacked. ` +
            'Double-click or Ctrl+wheel to zoom, drag to move, and point at anything to see its call.');
        section.attr('id', 'timeline');
        const controls = section.append('p').attr('class', 'controls');
        const button = (text, action) => controls.append('button').text(text).on('click', action);
        button('Zoom in', () => this.zoomBy(4));
        button('Zoom out', () => this.zoomBy(1 / 4));
        button('Whole run', () => this.zoomBy(0));
        const menu = (title, choices, choose) => {
            const label = controls.append('label').text(`${title} `);
            label.append('select').on('change', function () { choose(this.selectedIndex); })
                .selectAll('option').data(choices).enter().append('option').text(choice => choice);
        };
        if (this.epochs.length) {
            menu('Show', ['where time goes', 'epochs'], choice => {
                this.showsEpochs = choice === 1;
                this.draw();
            });
        }
        const step = 32;
        if (grid.rows > step) {
            const firsts = d3.range(0, grid.rows, step);
            menu('of', ['all ranks', ...firsts.map(row => rankRange(row * grid.ranks_per_row, step * grid.ranks_per_row))],
                choice => {
                    this.firstRow = choice ? firsts[choice - 1] : 0;
                    this.rowCount = choice ? Math.min(step, grid.rows - this.firstRow) : grid.rows;
                    this.draw();
                });
        }
        this.legends = section.append('div');
        this.overview = this.addPlot(section, 72, 'All rows', x =>
            [`At ${this.timeAt(x)}`, ...shareLines(this.means[Math.max(0, Math.min(this.width - 1, Math.floor(x)))])]);
        this.overview.xTitle.remove();
        section.select('.plot').style('margin-bottom', '-16px');
        const rowHeight = Math.min(36, Math.floor(520 / grid.rows));
        this.ranks = this.addPlot(section, rowHeight * grid.rows, 'Rank', (x, y) => this.describeCell(x, y));
    }

    addQueues(section) {
        const grid = this.grid;
        this.series = [{label: 'Waiting for any lock', color: '#f4b6ae', values: grid.waiting},
                       {label: 'In the longest queue', color: '#c9281c', values: grid.longest}];
        page.legend(section, this.series);
        this.queues = this.addPlot(section, 130, 'Requests', x =>
            [`At ${this.timeAt(x)}`, ...this.series.map(series => `${series.label}: ${this.peak(series.values, x)}`)]);
    }

    zoomBy(factor) {
        const [least, most] = this.zoom.scaleExtent(), before = this.zoom.scale(), middle = this.width / 2;
        const scale = Math.max(least, Math.min(most, before * factor));
        this.zoom.scale(scale).translate([middle - (middle - this.zoom.translate()[0]) * scale / before, 0]);
        this.draw();
    }

    // The columns that a pixel covers.
    span(x) {
        const column = at => Math.max(0, Math.min(this.grid.columns, this.x.invert(at) / this.grid.slice_seconds));
        return [column(x), column(x + 1)];
    }

    peak(values, x) {
        const [from, to] = this.span(x);
        return d3.max(values.slice(Math.floor(from), Math.ceil(to))) ?? 0;
    }

    timeAt(x) {
        const [unit, factor] = this.unit;
        return `${Number((this.x.invert(x) / factor).toPrecision(6))} ${unit}`;
    }

    describeCell(x, y) {
        const grid = this.grid, [from, to] = this.span(Math.min(x, this.width - 1));
        const row = this.firstRow + Math.max(0, Math.min(this.rowCount - 1, Math.floor(y / this.ranks.height * this.rowCount)));
        const shares = layers => layers.map(layer => [layer.label, layer.share(row, from, to)]);
        const site = this.describeSite(this.sites.getUint16(2 * (row * grid.columns + Math.floor(from)), true) - 1);
        const first = row * grid.ranks_per_row;
        return [`At ${this.timeAt(x)}, ${rankRange(first, grid.ranks_per_row)}`,
                ...shareLines(shares(this.parts)),
                ...shareLines(shares(this.epochs)).map(line => `Epoch: ${line}`),
                ...site ? [`Rank ${first} is in ${site}`] : []];
    }

    // Draws each row's layers at its place, which is [bottom, height]. Returns each pixel column's mean shares.
    paint(image, layers, place) {
        const places = d3.range(this.rowCount).map(place), golden = 0.618034;
        return d3.range(this.width).map(x => {
            const [from, to] = this.span(x), means = layers.map(() => 0);
            places.forEach(([bottom, height], row) => {
                const shares = layers.map(layer => layer.share(this.firstRow + row, from, to));
                shares.forEach((share, i) => { means[i] += share / this.rowCount; });
                stack(image, x, bottom, height, layers, shares, height >= 8 ? 0.5 : 0.02 + 0.96 * ((x + row * 0.4) * golden % 1));
            });
            return means;
        });
    }

    drawMeans(layers, means) {
        const {context, width, height} = this.overview, image = new ImageData(width, height);
        this.means = means.map(shares => layers.map((layer, i) => [layer.label, shares[i]]));
        means.forEach((shares, x) => stack(image, x, height, height, layers, shares, 0.5));
        context.putImageData(image, 0, 0);
        this.overview.yAxis.call(d3.svg.axis().scale(d3.scale.linear().range([height, 0])).orient('left')
            .tickValues([0, 0.5, 1]).tickFormat(page.percent));
    }

    drawRanks() {
        const {context, width, height} = this.ranks, rowHeight = height / this.rowCount, perRow = this.grid.ranks_per_row;
        const layers = this.showsEpochs ? this.epochs : this.parts, image = new ImageData(width, height);
        const strips = !this.showsEpochs && rowHeight >= 14 && this.epochs.length > 0;
        const gap = rowHeight >= 14 ? 3 : rowHeight >= 6 ? 1 : 0, strip = strips ? 4 : 0;
        const bottom = row => Math.round((row + 1) * rowHeight) - gap;
        this.drawMeans(layers, this.paint(image, layers, row => [bottom(row) - strip, bottom(row) - strip - bottom(row - 1) - gap]));
        if (strips)
            this.paint(image, this.epochs, row => [bottom(row), strip - 1]);
        context.putImageData(image, 0, 0);
        const y = d3.scale.linear().domain([this.firstRow * perRow, (this.firstRow + this.rowCount) * perRow]).range([0, height]);
        this.ranks.yAxis.call(rankAxis(y, 'left', height / 28));
        this.legends.selectAll('*').remove();
        page.legend(this.legends, layers);
        if (strips)
            page.legend(this.legends, [{label: 'Epochs, in the line under each row:'}, ...this.epochs]);
    }

    drawQueues() {
        const {context, width, height} = this.queues;
        const y = d3.scale.linear().domain([0, d3.max(this.grid.waiting)]).range([height, 0]);
        context.clearRect(0, 0, width, height);
        for (const series of this.series) {
            context.fillStyle = series.color;
            for (let x = 0; x < width; x++)
                context.fillRect(x, y(this.peak(series.values, x)), 1, height);
        }
        this.queues.yAxis.call(d3.svg.axis().scale(y).orient('left').tickValues(y.ticks(4).filter(Number.isInteger))
            .tickFormat(d3.format('d')));
    }

    draw() {
        const offset = Math.min(0, Math.max(this.width * (1 - this.zoom.scale()), this.zoom.translate()[0]));
        this.zoom.translate([offset, 0]);
        this.unit = page.timeUnits.filter(([, factor], i) => i === 0 || this.grid.seconds >= factor).pop();
        const [unit, factor] = this.unit, inUnits = this.x.copy().domain(this.x.domain().map(time => time / factor));
        for (const plot of this.plots) {
            plot.xAxis.call(d3.svg.axis().scale(inUnits).ticks(this.width / 100));
            plot.xTitle.text(`Simulated time${page.data.region ? ' since the region opened' : ''}, in ${unit}`);
        }
        this.drawRanks();
        if (this.queues)
            this.drawQueues();
    }
}
