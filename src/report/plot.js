
// A canvas with axes round it. `surface` takes the pointer, and `overlay` is for lines above the canvas.
class Plot {
    static margin = {left: 64, right: 20, top: 6, bottom: 40};

    // The width that a plot in this element can have inside its axes.
    static roomIn = parent => page.widthOf(parent) - Plot.margin.left - Plot.margin.right;

    constructor(parent, xTitle, yTitle) {
        this.box = parent.append('div').attr('class', 'plot');
        this.canvas = this.box.append('canvas');
        this.context = this.canvas.node().getContext('2d');
        this.svg = this.box.append('svg');
        this.area = this.svg.append('g').attr('transform', `translate(${Plot.margin.left},${Plot.margin.top})`);
        const label = text => this.area.append('text').attr({class: 'label', 'text-anchor': 'middle'}).text(text);
        this.yTitle = label(yTitle);
        this.xTitle = label(xTitle);
        this.xAxis = this.area.append('g').attr('class', 'axis x');
        this.yAxis = this.area.append('g').attr('class', 'axis y');
        this.overlay = this.area.append('g');
        this.surface = this.area.append('rect').attr({class: 'surface', fill: 'transparent'});
    }

    // It also clears the canvas.
    resize(width, height) {
        const {left, right, top} = Plot.margin, bottom = this.xTitle.text() ? Plot.margin.bottom : 24;
        const wide = left + width + right, high = top + height + bottom, share = (part, whole) => `${100 * part / whole}%`;
        Object.assign(this, {width, height});
        this.box.style('width', `${wide}px`);
        this.svg.attr('viewBox', `0 0 ${wide} ${high}`);
        this.canvas.attr({width, height})
            .style({left: share(left, wide), top: share(top, high), width: share(width, wide), height: share(height, high)});
        this.yTitle.attr('transform', `translate(${12 - left},${height / 2}) rotate(-90)`);
        this.xTitle.attr({x: width / 2, y: height + 35});
        this.xAxis.attr('transform', `translate(0,${height})`);
        this.surface.attr({width, height});
    }

    // describe(x, y) gives the lines to show at that pixel.
    onPoint(describe) {
        page.tooltip(this.surface, () => describe(...this.pointer()));
    }

    // A click that ends a drag does not count.
    onClick(act) {
        this.surface.on('click', () => d3.event.defaultPrevented || act(...this.pointer()));
    }

    pointer() {
        const [x, y] = d3.mouse(this.surface.node());
        return [clamp(x, 0, this.width - 1), clamp(y, 0, this.height - 1)];
    }

    drawShareAxis() {
        this.yAxis.call(d3.svg.axis().scale(d3.scale.linear().range([this.height, 0])).orient('left')
            .tickValues([0, 0.5, 1]).tickFormat(page.percent));
    }
}

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

// Labels the middle of each rank's band, on a scale from ranks to pixels.
function rankAxis(scale, orientation, ticks) {
    const [first, end] = scale.domain(), centered = scale.copy().domain([first - 0.5, end - 0.5]);
    const values = centered.ticks(ticks).filter(rank => Number.isInteger(rank) && rank < data.ranks);
    return d3.svg.axis().scale(centered).orient(orientation).tickValues(values).tickFormat(d3.format('d'));
}

function pixelOf(style) {
    const {r, g, b} = d3.rgb(page.color(style));
    return Uint8ClampedArray.of(r, g, b, 255);
}

// Stacks shares in a column of pixels, from `bottom` up, so that every color is one of the legend's. Where there are too
// few pixels, `phase`, which varies from column to column, lets each color have its share of the turns.
function stack(image, x, bottom, height, pixels, shares, phase = 0.5) {
    const scale = height / Math.max(1, d3.sum(shares) * 0.99);
    let y = 0, top = 0;
    pixels.forEach((pixel, i) => {
        for (top += shares[i] * scale; y < height && y + phase < top; y++)
            image.data.set(pixel, 4 * ((bottom - 1 - y) * image.width + x));
    });
}

// Of [label, share].
function shareLines(shares) {
    return shares.filter(([, share]) => share >= 0.005).sort((a, b) => b[1] - a[1])
        .map(([label, share]) => `${label}: ${page.percent(share)}`);
}

// Plots over simulated time, which zoom and move together.
class TimeAxis {
    // `finest` is the shortest time that is worth 20 pixels.
    constructor(seconds, finest) {
        Object.assign(this, {seconds, finest, plots: [], from: 0, to: seconds});
        this.x = d3.scale.linear();
        this.unit = page.timeUnits.filter(([, factor], i) => i === 0 || seconds >= factor).pop();
        this.zoom = d3.behavior.zoom().on('zoom', () => this.show(...this.x.domain()));
        page.painters.push(() => this.resize());
    }

    // heightOf() gives the plot's height, and draw(plot) fills it.
    addPlot(parent, yTitle, heightOf, draw, hasTitle = true) {
        const title = `Simulated time${data.region ? ' since the region opened' : ''}, in ${this.unit[0]}`;
        const plot = new Plot(parent, hasTitle ? title : '', yTitle);
        plot.surface.style('cursor', 'grab').call(this.zoom).attr({tabindex: 0, 'aria-label': `${yTitle} over time`})
            .on('keydown', () => this.takeKey(d3.event));
        // A plain wheel scrolls the page.
        plot.area.node().addEventListener('wheel', event => event.ctrlKey || event.stopPropagation(), {capture: true});
        this.plots.push({plot, heightOf, draw});
        return plot;
    }

    addButtons(controls) {
        page.button(controls, 'Zoom in', () => this.zoomBy(4));
        page.button(controls, 'Zoom out', () => this.zoomBy(1 / 4));
        page.button(controls, 'Whole run', () => this.show(0, this.seconds));
    }

    takeKey(event) {
        const move = share => this.show(...[this.from, this.to].map(time => time + share * (this.to - this.from)));
        const action = {ArrowLeft: () => move(-0.25), ArrowRight: () => move(0.25), '+': () => this.zoomBy(2),
                        '=': () => this.zoomBy(2), '-': () => this.zoomBy(1 / 2)}[event.key];
        if (!action || event.ctrlKey || event.metaKey || event.altKey)
            return;
        event.preventDefault();
        action();
    }

    zoomBy(factor) {
        const middle = (this.from + this.to) / 2, half = (this.to - this.from) / 2 / factor;
        this.show(middle - half, middle + half);
    }

    resize() {
        this.width = Plot.roomIn(this.plots.length ? d3.select(this.plots[0].plot.box.node().parentNode) : page.main);
        this.shortest = Math.min(this.seconds, this.finest * this.width / 20);
        this.x.domain([0, this.seconds]).range([0, this.width]);
        this.zoom.x(this.x).scaleExtent([1, this.seconds / this.shortest]);
        this.show(this.from, this.to);
    }

    show(from, to) {
        const length = clamp(to - from, this.shortest, this.seconds), scale = this.seconds / length;
        this.from = clamp((from + to - length) / 2, 0, this.seconds - length);
        this.to = this.from + length;
        this.zoom.scale(scale).translate([-this.from / length * this.width, 0]);
        this.draw();
    }

    draw() {
        const inUnits = this.x.copy().domain(this.x.domain().map(time => time / this.unit[1]));
        for (const {plot, heightOf, draw} of this.plots) {
            plot.resize(this.width, heightOf());
            plot.xAxis.call(d3.svg.axis().scale(inUnits).ticks(Math.max(3, this.width / 100)));
            draw(plot);
        }
    }

    timeAt(x) {
        const digits = 4 + Math.max(2, Math.ceil(Math.log10(this.zoom.scale())));
        return `${Number((this.x.invert(x) / this.unit[1]).toPrecision(digits))} ${this.unit[0]}`;
    }
}
