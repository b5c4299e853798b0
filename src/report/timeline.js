
// The timeline of all ranks with the critical path on it, and the lock queues below it.
//
// page.data.timeline is a grid of `rows` by `columns` cells, each `ranks_per_row` ranks by `slice_seconds`. `parts` and
// `epochs` have a layer for each name: in base64, a byte a cell, row after row, with 255 for all of the cell's time.
// `sites` has two bytes a cell: 1 more than the id of the site that the row's first rank was in, or 0. `waiting` and
// `longest` have, for each column, the most requests that waited for any lock, and for a single one.

const EPOCHS = {
    lock: {label: 'Lock', color: '#b8860b'},
    lock_all: {label: 'Lock all', color: '#4daf4a'},
    fence: {label: 'Fence', color: '#80cdc1'},
    access: {label: 'Access (start to complete)', color: '#01665e', dark: '#128a80'},
    exposure: {label: 'Exposure (post to wait)', color: '#dfc27d'},
};

// Sums along each row, so that the mean over any stretch of time takes two look-ups.
function makeLayers(encoded, styleOf, grid) {
    return Object.keys(encoded).map(name => {
        const cells = page.decode(encoded[name]), stride = grid.columns + 2, sums = new Uint32Array(grid.rows * stride);
        for (let row = 0; row < grid.rows; row++)
            for (let column = 0; column <= grid.columns; column++)
                sums[row * stride + column + 1] =
                    sums[row * stride + column] + (column < grid.columns ? cells[row * grid.columns + column] : 0);
        const upTo = (row, at) => {
            const i = row * stride + Math.floor(at);
            return sums[i] + (at % 1) * (sums[i + 1] - sums[i]);
        };
        return {...styleOf(name), share: (row, from, to) => (upTo(row, to) - upTo(row, from)) / (to - from) / 255};
    });
}

// On the timeline's axis.
const criticalSegments = (data.critical_path?.segments ?? []).map(([rank, start, end]) => ({rank, start: start - origin, end: end - origin}));

// A thick line along each segment's row, and a thin one from row to row. yOf(rank) is null for a rank that is not shown.
function drawCriticalPath(plot, axis, yOf, withJumps = true) {
    const x = time => clamp(axis.x(time), 0, plot.width).toFixed(1);
    const crossed = new Set();
    let along = '', across = '';
    criticalSegments.forEach(({rank, start, end}, i) => {
        const y = yOf(rank), before = criticalSegments[i - 1], yBefore = before ? yOf(before.rank) : null;
        if (y !== null && end >= axis.from && start <= axis.to)
            along += `M${x(start)},${y}H${x(end)}`;
        if (withJumps && before && (y ?? yBefore) !== null && start >= axis.from && before.end <= axis.to) {
            crossed.add(Math.round(x(start)));
            const edge = (other, shown) => other < shown ? 0 : plot.height;
            across += `M${x(before.end)},${yBefore ?? edge(before.rank, rank)}L${x(start)},${y ?? edge(rank, before.rank)}`;
        }
    });
    // Many jumps would hide what lies under them, so they fade in as the reader zooms.
    const faint = clamp(0.8 - 1.6 * crossed.size / plot.width, 0, 0.8);
    plot.overlay.append('path').attr({class: 'critical jumps', d: across, 'stroke-width': 1}).style('opacity', faint);
    plot.overlay.append('path').attr({class: 'critical halo', d: along, 'stroke-width': 4.5});
    plot.overlay.append('path').attr({class: 'critical segments', d: along, 'stroke-width': 2.5});
}

class Timeline {
    constructor(axis) {
        const grid = this.grid = data.timeline;
        this.axis = axis;
        this.parts = makeLayers(grid.parts, page.part, grid);
        this.epochs = makeLayers(grid.epochs, name => EPOCHS[name] ?? page.part(name), grid);
        this.sites = new DataView(page.decode(grid.sites).buffer);
        this.firstRow = 0;
        this.rowCount = grid.rows;
        this.showsPath = true;
    }

    addControls(section) {
        const grid = this.grid, controls = page.controls(section), step = 32;
        const redrawAfter = change => choice => {
            change(choice);
            this.axis.draw();
        };
        this.axis.addButtons(controls);
        if (this.epochs.length)
            page.menu(controls, 'Show', ['where time goes', 'epochs'], redrawAfter(choice => { this.showsEpochs = choice === 1; }));
        if (grid.rows > step) {
            const firsts = d3.range(0, grid.rows, step);
            page.menu(controls, 'of', ['all ranks', ...firsts.map(row => rankRange(row * grid.ranks_per_row, step * grid.ranks_per_row))],
                redrawAfter(choice => {
                    this.firstRow = choice ? firsts[choice - 1] : 0;
                    this.rowCount = choice ? Math.min(step, grid.rows - this.firstRow) : grid.rows;
                }));
        }
        if (criticalSegments.length)
            page.checkbox(controls, 'Critical path', true, redrawAfter(isChecked => { this.showsPath = isChecked; }));
    }

    addRanks() {
        const grid = this.grid;
        const section = page.section('Timeline', (grid.ranks_per_row > 1 ? `Each row is the mean of ${grid.ranks_per_row} ranks` :
            'Each row is a rank') + `, in slices of ${page.time(grid.slice_seconds)}. Where a pixel holds several things, they are stacked.` +
            (criticalSegments.length ? ' The line is the critical path; where it changes rank very often, it is joined up only once you zoom in.' : ''));
        page.hint(section.attr('id', 'timeline'), 'Double-click, Ctrl+wheel or + and − zoom, and a drag or the arrow keys move. ' +
            'Point at anything to see its call, and click to choose its rank for the section on one rank.');
        this.addControls(section);
        this.legends = section.append('div');
        // It is filled along with the rows.
        this.overview = this.axis.addPlot(section, 'All rows', () => 72, () => {}, false);
        this.overview.onPoint(x => [`At ${this.axis.timeAt(x)}`, ...shareLines(this.means[Math.floor(x)])]);
        this.ranks = this.axis.addPlot(section, 'Rank', () => clamp(Math.floor(520 / grid.rows), 2, 36) * grid.rows, () => this.drawRanks());
        this.ranks.onPoint((x, y) => this.describeCell(x, y));
        this.ranks.onClick((x, y) => navigation.rank(this.rankAt(y), null, false));
    }

    addQueues(section) {
        const grid = this.grid;
        this.series = [{label: 'Waiting for any lock', color: '#f4b6ae', dark: '#74352f', values: grid.waiting},
                       {...page.parts.lock_contention, label: 'In the longest queue', values: grid.longest}];
        page.legend(section, this.series);
        this.axis.addPlot(section, 'Requests', () => 130, plot => this.drawQueues(plot)).onPoint(x =>
            [`At ${this.axis.timeAt(x)}`, ...this.series.map(series => `${series.label}: ${this.peak(series.values, x)}`)]);
    }

    // The columns that a pixel covers.
    span(x) {
        const column = at => clamp(this.axis.x.invert(at) / this.grid.slice_seconds, 0, this.grid.columns);
        return [column(x), column(x + 1)];
    }

    peak(values, x) {
        const [from, to] = this.span(x);
        return d3.max(values.slice(Math.floor(from), Math.ceil(to))) ?? 0;
    }

    rankAt(y) {
        return Math.min(data.ranks - 1, Math.floor((this.firstRow + y / this.ranks.height * this.rowCount) * this.grid.ranks_per_row));
    }

    describeCell(x, y) {
        const grid = this.grid, [from, to] = this.span(x), row = Math.floor(this.rankAt(y) / grid.ranks_per_row);
        const shares = layers => layers.map(layer => [layer.label, layer.share(row, from, to)]);
        const site = sitesById.get(this.sites.getUint16(2 * (row * grid.columns + Math.min(grid.columns - 1, Math.floor(from))), true) - 1);
        const first = row * grid.ranks_per_row, history = grid.ranks_per_row === 1 && histories.peek(first);
        const call = history ? describeCall(history, this.axis.x.invert(x)) : [];
        return [`At ${this.axis.timeAt(x)}, ${rankRange(first, grid.ranks_per_row)}`,
                ...shareLines(shares(this.parts)),
                ...shareLines(shares(this.epochs)).map(line => `Epoch: ${line}`),
                ...call.length ? call : site?.call ? [`Rank ${first} is in ${placeOf(site)}`] : []];
    }

    // Draws each row's layers at its place, which is [bottom, height]. Returns each pixel column's mean shares.
    paint(image, layers, place) {
        const places = d3.range(this.rowCount).map(place), pixels = layers.map(pixelOf), golden = 0.618034;
        return d3.range(image.width).map(x => {
            const [from, to] = this.span(x), means = layers.map(() => 0);
            places.forEach(([bottom, height], row) => {
                const shares = layers.map(layer => layer.share(this.firstRow + row, from, to));
                shares.forEach((share, i) => { means[i] += share / this.rowCount; });
                stack(image, x, bottom, height, pixels, shares, height >= 8 ? 0.5 : 0.02 + 0.96 * ((x + row * 0.4) * golden % 1));
            });
            return means;
        });
    }

    drawMeans(layers, means) {
        const {context, width, height} = this.overview, image = new ImageData(width, height), pixels = layers.map(pixelOf);
        this.means = means.map(shares => layers.map((layer, i) => [layer.label, shares[i]]));
        means.forEach((shares, x) => stack(image, x, height, height, pixels, shares));
        context.putImageData(image, 0, 0);
        this.overview.drawShareAxis();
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
        const [first, end] = [this.firstRow * perRow, (this.firstRow + this.rowCount) * perRow];
        const y = d3.scale.linear().domain([first, end]).range([0, height]);
        this.ranks.yAxis.call(rankAxis(y, 'left', Math.max(2, height / 28)));
        this.ranks.overlay.selectAll('*').remove();
        if (this.showsPath)
            drawCriticalPath(this.ranks, this.axis, rank => rank >= first && rank < end ? y(rank + 0.5) - (gap + strip) / 2 : null);
        this.legends.selectAll('*').remove();
        page.legend(this.legends, layers);
        if (strips)
            page.legend(this.legends, [{label: 'Epochs, in the line under each row:'}, ...this.epochs]);
    }

    drawQueues({context, width, height, yAxis}) {
        const y = d3.scale.linear().domain([0, d3.max(this.grid.waiting) || 1]).range([height, 0]);
        for (const series of this.series) {
            context.fillStyle = page.color(series);
            for (let x = 0; x < width; x++)
                context.fillRect(x, y(this.peak(series.values, x)), 1, height);
        }
        yAxis.call(d3.svg.axis().scale(y).orient('left').tickValues(y.ticks(4).filter(Number.isInteger)).tickFormat(d3.format('d')));
    }
}

// For a saved run that has no timeline.
function addPathAlone(section, axis) {
    axis.addButtons(page.controls(section));
    const plot = axis.addPlot(section, 'Rank', () => clamp(24 * data.ranks, 48, 260), () => {
        const y = d3.scale.linear().domain([0, data.ranks]).range([0, plot.height]);
        plot.yAxis.call(rankAxis(y, 'left', Math.max(2, plot.height / 28)));
        plot.overlay.selectAll('*').remove();
        drawCriticalPath(plot, axis, rank => y(rank + 0.5));
    });
    plot.onPoint(x => {
        const time = axis.x.invert(x), segment = criticalSegments.find(({start, end}) => start <= time && time <= end);
        return segment && [`At ${axis.timeAt(x)}, the critical path is on rank ${segment.rank}`];
    });
}
