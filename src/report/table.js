
// A table that can be sorted either way, by the pointer or the keyboard.
//
// A column has a `title`, and `value(row)` to sort by, which is null if there is none. The cell shows that, or
// `format(value)` for a number, or what `draw(cell, row)` puts there. Numbers sort downwards first, unless the column
// `ascends`. Text stays on one line, unless it is `prose` or very long.
//
// A row with `members` opens to show those rows. Otherwise, if `detail(row)` gives a function, it opens to what that draws.
// `sortedBy` is the title of the column whose first order the rows have already.
class Table {
    constructor(parent, columns, rows, {shown = Infinity, sortedBy = null, detail = () => null} = {}) {
        Object.assign(this, {columns, detail, shown, opened: new Set()});
        this.sorted = columns.find(column => column.title === sortedBy);
        this.isReversed = false;
        const table = parent.append('div').attr('class', 'scroll').append('table');
        this.headings = table.append('thead').append('tr').selectAll('th').data(columns).enter().append('th')
            .attr('scope', 'col').classed('number', column => !!column.format);
        this.headings.filter(column => column.title).on('click', column => this.sortBy(column))
            .append('button').attr('class', 'plain').text(column => column.title);
        this.body = table.append('tbody');
        this.more = page.button(parent, '', () => {
            this.shown += Table.mostAtOnce;
            this.fill();
        });
        this.show(rows);
    }

    static mostAtOnce = 2000;

    show(rows) {
        this.rows = rows;
        this.fill();
    }

    sortBy(column) {
        this.isReversed = column === this.sorted && !this.isReversed;
        this.sorted = column;
        this.fill();
    }

    get descends() {
        return Boolean(this.sorted.format && !this.sorted.ascends) !== this.isReversed;
    }

    // Rows without a value come last either way.
    inOrder(rows) {
        if (!this.sorted)
            return rows;
        const words = new Intl.Collator('en', {numeric: true}), sign = this.descends ? -1 : 1;
        const compare = (a, b) => a === null || b === null ? (a === null) - (b === null) :
            sign * (typeof a === 'number' ? a - b : words.compare(a, b));
        return rows.map(row => [this.sorted.value(row) ?? null, row]).sort(([a], [b]) => compare(a, b)).map(([, row]) => row);
    }

    opens(row) {
        return Boolean(row.members ?? this.detail(row));
    }

    addToggle(cell, row) {
        const toggle = cell.insert(this.opens(row) ? 'button' : 'span', () => cell.node().firstChild).attr('class', 'plain toggle');
        if (!this.opens(row))
            return;
        toggle.attr({'aria-label': 'Details', 'aria-expanded': this.opened.has(row)}).datum(row).on('click', () => {
            if (!this.opened.delete(row))
                this.opened.add(row);
            this.fill();
            this.body.selectAll('button.toggle').filter(other => other === row).node().focus();
        });
    }

    addRow(row, isMember) {
        const line = this.body.append('tr').classed({group: !!row.members, member: isMember});
        for (const column of this.columns) {
            const cell = line.append('td').classed({number: !!column.format, prose: !!column.prose});
            const value = column.value(row) ?? null;
            if (column.draw)
                column.draw(cell, row);
            else if (value !== null)
                cell.text(column.format ? column.format(value) : value);
            cell.classed('long', !column.prose && cell.text().length > 60);
        }
        if (this.hasToggles)
            this.addToggle(line.select('td'), row);
        if (this.opened.has(row) && row.members)
            this.inOrder(row.members).forEach(member => this.addRow(member, true));
        else if (this.opened.has(row))
            this.detail(row)(this.body.append('tr').attr('class', 'detail').append('td').attr('colspan', this.columns.length));
    }

    fill() {
        const rows = this.inOrder(this.rows).slice(0, this.shown), left = this.rows.length - rows.length;
        this.headings.attr('aria-sort', column => column !== this.sorted ? null : this.descends ? 'descending' : 'ascending');
        this.hasToggles = rows.some(row => this.opens(row));
        this.body.selectAll('tr').remove();
        rows.forEach(row => this.addRow(row, false));
        this.more.property('hidden', !left).attr('data-left', `and ${page.counted(left, 'more row')}`)
            .text(left > Table.mostAtOnce ? `Show more of ${page.count(this.rows.length)}` : `Show all ${page.count(this.rows.length)}`);
    }
}

// The column that names a part of the time, with its color.
Table.partColumn = (title, nameOf) => ({title, value: row => page.part(nameOf(row)).label, draw(cell, row) {
    const part = page.part(nameOf(row));
    page.swatch(cell, part);
    cell.append('span').text(part.label);
}});
