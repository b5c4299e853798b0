// What rmasim's pages share. Data reaches the document only as text, never as markup.
'use strict';
const page = {
    data: JSON.parse(document.getElementById('data').textContent),
    main: d3.select('main'),

    // In the last unit whose factor the value reaches.
    withUnit(value, units, digits = 3) {
        const [name, factor] = units.filter((unit, i) => i === 0 || Math.abs(value) >= unit[1] * 0.9995).pop();
        return value === 0 ? '0' : `${Number((value / factor).toPrecision(digits))} ${name}`;
    },
    timeUnits: [['ns', 1e-9], ['µs', 1e-6], ['ms', 1e-3], ['s', 1]],
    time: (seconds, digits) => page.withUnit(seconds, page.timeUnits, digits),
    bytes: count => page.withUnit(count, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'].map((name, i) => [name, 1024 ** i])),
    count: count => count.toLocaleString('en-US'),
    percent: share => share > 0 && share < 0.0005 ? '<0.1 %' : `${(100 * share).toFixed(share && share < 0.0995 ? 1 : 0)} %`,

    section(title, note, parent = page.main) {
        const section = parent.append('section');
        section.append('h2').text(title);
        if (note)
            section.append('p').attr('class', 'note').text(note);
        return section;
    },

    // items: {label, color}
    legend(parent, items) {
        const entries = parent.append('div').attr('class', 'legend').selectAll('span').data(items).enter().append('span');
        entries.filter(item => item.color).append('span').attr('class', 'swatch').style('background', item => item.color);
        entries.append('span').text(item => item.label);
        return entries;
    },

    // Shows the lines of describe(datum) beside the pointer, or nothing if that is null.
    tooltip(selection, describe) {
        const hide = () => d3.select('.tip').remove();
        selection.on('mouseleave.tip', hide).on('mousemove.tip', function (datum) {
            hide();
            const lines = describe.call(this, datum);
            if (!lines)
                return;
            const tip = d3.select('body').append('div').attr('class', 'tip').text(lines.join('\n'));
            const {width, height} = tip.node().getBoundingClientRect();
            const beside = (at, size, room) => `${Math.max(0, at + 14 + size < room ? at + 14 : at - 14 - size)}px`;
            tip.style('left', beside(d3.event.clientX, width, innerWidth - 20))
                .style('top', beside(d3.event.clientY, height, innerHeight));
        });
    },

    // columns: {title, value(row)}, with format(value) for a number, or draw(cell, row). A click on a title sorts.
    table(parent, columns, rows, shown = Infinity) {
        const table = parent.append('table'), header = table.append('thead').append('tr'), body = table.append('tbody');
        const fill = () => {
            body.selectAll('tr').remove();
            for (const row of rows.slice(0, shown)) {
                const line = body.append('tr');
                for (const column of columns) {
                    const cell = line.append('td').classed('number', !!column.format), value = column.value(row);
                    if (column.draw)
                        column.draw(cell, row);
                    else if (value !== null)
                        cell.text(column.format ? column.format(value) : value);
                }
            }
        };
        header.selectAll('th').data(columns).enter().append('th').text(column => column.title)
            .classed('number', column => !!column.format).on('click', column => {
                const order = column.format || column.draw ? d3.descending : d3.ascending;
                rows = rows.slice().sort((a, b) => order(column.value(a) ?? '', column.value(b) ?? ''));
                fill();
            });
        fill();
        if (rows.length > shown) {
            parent.append('button').text(`Show all ${page.count(rows.length)}`).on('click', function () {
                shown = Infinity;
                fill();
                this.remove();
            });
        }
    },
};
