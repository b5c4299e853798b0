// The page of a comparison. page.data is the JSON of docs/comparing.md, with a shorter list of sites.
'use strict';
const data = page.data;
const quote = word => /^[\w%+\-./:=@{}]+$/.test(word) ? word : `'${word.replaceAll('\'', '\'\\\'\'')}'`;
const tone = row => row.significant === false || !row.change_seconds ? 'note' : row.change_seconds > 0 ? 'worse' : 'better';

function addHeader() {
    page.main.append('h1').text(data.verdict);
    if (data.significance)
        page.main.append('p').text(data.significance);
    if (data.fail_above !== null) {
        page.main.append('p').attr('class', data.fails ? 'caveat grave' : 'note')
            .text(`B is ${data.fails ? '' : 'not '}slower than A by more than the limit of ${Number((100 * data.fail_above).toPrecision(6))} %.`);
    }
    for (const note of data.notes)
        page.main.append('p').attr('class', 'caveat').text(note);
    new Table(page.main.append('div').attr('id', 'runs'), [
        {title: 'Run', value: run => run.letter},
        {title: 'File', value: run => run.file},
        {title: 'Command', value: run => run.command.map(quote).join(' ')},
        {title: 'Ranks', value: run => run.ranks, format: page.count},
        {title: 'Time', value: run => run.simulated_seconds, format: seconds => page.time(seconds, 4)},
        {title: 'Uncertainty', value: run => run.uncertainty_seconds ?? -1, format: seconds => seconds < 0 ? 'unknown' : page.time(seconds, 2)},
        {title: 'One-sided', value: run => run.operations, format: page.count},
        {title: 'Their data', value: run => run.operation_bytes, format: page.bytes},
        {title: 'Messages', value: run => run.messages, format: page.count},
    ], [{letter: 'A', ...data.a}, {letter: 'B', ...data.b}]);
}

// The columns that every list of changes has. They sort by the size of the change.
function changeColumns(rows) {
    const largest = d3.max(rows, row => Math.abs(row.change_seconds)) || 1, size = row => Math.abs(row.change_seconds);
    return [
        {title: 'A', value: row => row.a_seconds, format: page.time},
        {title: 'B', value: row => row.b_seconds, format: page.time},
        {title: 'Change', value: size, format: page.time, draw: (cell, row) => cell.classed(tone(row), true)
            .text(`${row.significant === false && size(row) ? '~' : ''}${page.signed(row.change_seconds, page.time)}`)},
        {title: '', value: size, draw: (cell, row) => cell.append('div').attr('class', `change ${tone(row)}`).append('div')
            .style(row.change_seconds > 0 ? 'left' : 'right', '50%').style('width', `${50 * size(row) / largest}%`)},
    ];
}

function addParts(title, note, id, rows) {
    const section = page.section(title, note).attr('id', id);
    const longest = Math.max(d3.sum(rows, row => row.a_seconds), d3.sum(rows, row => row.b_seconds));
    for (const letter of 'AB') {
        const parts = rows.map(row => ({...page.part(row.name), seconds: row[`${letter.toLowerCase()}_seconds`]}));
        section.append('div').attr('class', 'note').text(`${letter}: ${page.time(d3.sum(parts, part => part.seconds), 4)}`);
        section.append('div').attr('class', 'bar large').selectAll('div').data(parts).enter().append('div').call(page.paint)
            .style('width', part => `${100 * part.seconds / longest}%`).call(page.tooltip, part => [`${part.label}: ${page.time(part.seconds)}`]);
    }
    new Table(section.append('p'), [Table.partColumn('Part', row => row.name), ...changeColumns(rows)], rows, {sortedBy: 'Change'});
}

function sourceOf({a_source: a, b_source: b}) {
    return a && b && a !== b ? `${a} → ${b}` : a ?? b;
}

function countsOf({a_count: a, b_count: b}) {
    return a === null ? `only in B: ${page.count(b)}` : b === null ? `only in A: ${page.count(a)}` :
        a === b ? page.count(a) : `${page.count(a)} → ${page.count(b)}`;
}

function addSites() {
    const sites = data.sites, chosen = {hidesNoise: false, text: ''};
    const section = page.section('By call site', 'The time per rank inside each call, and in the computation before it. The part is the one that changed most.' +
        (data.site_count > sites.length ? ` The page has the ${page.count(sites.length)} largest of ${page.count(data.site_count)} changes.` : ''));
    const controls = page.controls(section.attr('id', 'sites'));
    const table = new Table(section, [
        {title: 'Call', value: site => site.part !== 'computation' ? site.name : site.name ? `before ${site.name}` : 'outside MPI'},
        {title: 'Source', value: sourceOf},
        ...sites.some(site => site.function) ? [{title: 'Function', value: site => site.function}] : [],
        {title: 'Calls', value: site => site.b_count ?? site.a_count, format: page.count, draw: (cell, site) => site.name && cell.text(countsOf(site))},
        ...changeColumns(sites),
        Table.partColumn('Part', site => site.part),
    ], sites, {shown: 20, sortedBy: 'Change'});
    const update = change => {
        Object.assign(chosen, change);
        table.show(sites.filter(site => !(chosen.hidesNoise && site.significant === false) &&
            [site.name ?? '', site.a_source, site.b_source, site.function].some(word => word?.toLowerCase().includes(chosen.text))));
    };
    page.checkbox(controls, 'Hide what is not significant', false, hidesNoise => update({hidesNoise}));
    page.filter(controls, text => update({text}));
}

function addSetup() {
    const section = page.section('Setup', data.setup.length ? 'What differs in the commands and profiles. Other files are compared only by name.' :
        'The commands and the profiles\' values are the same. Other files are compared only by name.').attr('id', 'setup');
    if (data.setup.length) {
        new Table(section, [{title: 'Setting', value: row => row.name}, {title: 'A', value: row => row.a ?? 'none'},
                            {title: 'B', value: row => row.b ?? 'none'}], data.setup, {shown: 12});
    }
}

addHeader();
if (data.parts.length) {
    addParts('By part', 'The mean time of a rank.' + (data.uncertainty_seconds ? ' A ~ marks a change that is not significant.' : ''), 'parts', data.parts);
    if (data.critical_parts?.length)
        addParts('Critical path', 'The parts of the chain that the end of each run waited for.', 'critical', data.critical_parts);
    addSites();
}
addSetup();
