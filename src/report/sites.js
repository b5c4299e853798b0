
// The sections on call sites and windows.

function mainWait(site) {
    const part = largestFirst(partsOf(site).filter(({name}) => isWait(name)))[0];
    if (!part || part.seconds < 0.05 * secondsIn(mpiPartsOf(site)))
        return null;
    const culprit = site.waited_for?.[part.name]?.[0];
    if (!(culprit?.seconds > 0.55 * part.seconds))
        return part.label;
    return `${part.label} (${['lock_contention', 'queueing'].includes(part.name) ? 'target ' : ''}rank ${culprit.rank})`;
}

// The columns that call sites and windows share. The bars are as long as the largest of longestOf().
function timeColumns(longestOf) {
    const ranks = data.region?.ranks ?? data.ranks, inMpi = item => secondsIn(mpiPartsOf(item));
    return [
        {title: 'Data', value: item => item.bytes || null, format: page.bytes},
        {title: 'Per rank', value: item => inMpi(item) / ranks, format: page.time},
        {title: 'Share', value: item => inMpi(item) / allSeconds, format: page.percent},
        {title: '', value: inMpi, draw: (cell, item) =>
            drawBar(cell, mpiPartsOf(item), longestOf(), part => [`${part.label}: ${page.time(part.seconds / ranks)} per rank`])},
    ];
}

const isOneSided = site => site.window !== null && site.window !== undefined ||
    /^MPI_(Win_|R?put|R?get(_accumulate)?(_c)?$|R?accumulate|Fetch_and_op|Compare_and_swap)/i.test(site.call);

// The frame that called the user's function.
function callerOf(site) {
    const path = site.path ?? [], own = path.findIndex(frame => frame.user);
    const frame = path[Math.max(own, 0) + 1];
    return frame && (frame.function ?? frame.source ?? frame.address);
}

// The library's function that the user's line calls.
function entryOf(site) {
    const own = site.path?.findIndex(frame => frame.user) ?? -1;
    return own > 0 ? site.path[own - 1].function : own === 0 ? 'called directly' : null;
}

const GROUPINGS = [
    ['nothing', null],
    ['calling function', site => site.function],
    ['that function\'s caller', callerOf],
    ['source line', site => site.source],
    ['library routine', entryOf],
    ['MPI call', site => site.call],
    ['window', site => windowLabel(site.window)],
];

function groupSites(sites, keyOf) {
    const addUp = objects => {
        const sums = {};
        for (const [name, value] of objects.flatMap(Object.entries))
            sums[name] = (sums[name] ?? 0) + value;
        return sums;
    };
    return d3.nest().key(site => keyOf(site) ?? 'unknown').entries(sites).map(({key, values}) => ({
        call: key, members: values, polled: values.some(site => site.polled),
        count: d3.sum(values, site => site.count), bytes: d3.sum(values, site => site.bytes),
        time: addUp(values.map(site => site.time)), waits: addUp(values.map(site => site.waits)),
    }));
}

function drawSiteDetail(cell, site) {
    if (site.path?.length) {
        cell.append('div').text(`${site.call} is called from, innermost first:`);
        cell.append('ol').selectAll('li').data(site.path).enter().append('li').classed('note', frame => !frame.user)
            .text(frame => [frame.function, frame.source ?? frame.address].filter(Boolean).join(' at ') + (frame.user ? '' : ' (library)'));
    }
    for (const [name, culprits] of Object.entries(site.waited_for)) {
        const whom = {lock_contention: 'for the locks that guard the memory of', queueing: 'on the way to or from'}[name] ?? 'for';
        const line = cell.append('div').text(`${page.part(name).label}, ${whom} rank${culprits.length > 1 ? 's' : ''}`);
        culprits.slice(0, 8).forEach(({rank, seconds}, i) => {
            line.append('span').text(i ? ', ' : ' ');
            page.button(line, rank, () => navigation.rank(rank)).attr('class', 'plain link');
            line.append('span').text(` (${page.time(seconds)})`);
        });
    }
}

function addSites() {
    const sites = data.sites.filter(site => site.call), chosen = {keyOf: null, onlyOneSided: false, text: ''};
    const section = page.section('Call sites', 'Time inside MPI. Shares are of the time of all ranks.' + (data.site_count > data.sites.length ?
        ` The page has the ${page.count(data.sites.length)} largest of ${page.count(data.site_count)} sites.` : '')).attr('id', 'sites');
    const groupings = GROUPINGS.filter(([, keyOf]) => !keyOf || sites.some(site => keyOf(site) && keyOf(site) !== 'called directly'));
    const controls = page.controls(section), sum = page.note(section, '').attr('aria-live', 'polite');
    let longest = 0;
    const ofSingle = valueOf => site => site.members ? null : valueOf(site);
    const table = new Table(section, [
        {title: 'Call', value: site => site.call},
        {title: 'Source', value: site => site.members ? page.counted(site.members.length, 'site') : site.source ?? 'unknown'},
        ...sites.some(site => site.function) ? [{title: 'Function', value: ofSingle(site => site.function)}] : [],
        {title: 'Window', value: ofSingle(site => windowLabel(site.window))},
        {title: 'Calls', value: site => site.count, format: page.count, draw: (cell, {count, polled}) =>
            cell.text(!polled ? page.count(count) : count ? `${page.count(count)} + polls` : 'polls')},
        ...timeColumns(() => longest),
        {title: 'Main wait', value: mainWait},
    ], [], {shown: 12, sortedBy: 'Share',
            detail: site => site.path?.length > 1 || Object.keys(site.waited_for).length ? cell => drawSiteDetail(cell, site) : null});

    const wordsOf = site => [site.call, site.source, windowLabel(site.window), ...(site.path ?? []).flatMap(frame => [frame.function, frame.source])];
    const update = change => {
        Object.assign(chosen, change);
        const kept = sites.filter(site => (!chosen.onlyOneSided || isOneSided(site)) &&
            wordsOf(site).some(word => word?.toLowerCase().includes(chosen.text)));
        const rows = chosen.keyOf ? groupSites(kept, chosen.keyOf) : kept;
        longest = d3.max(rows, row => secondsIn(mpiPartsOf(row)));
        sum.text(kept.length === sites.length ? '' : `The filter leaves ${kept.length} of ${page.counted(sites.length, 'site')}, with ` +
            `${page.percent(d3.sum(kept, site => secondsIn(mpiPartsOf(site))) / allSeconds)} of all time.`);
        table.show(rows);
    };
    page.menu(controls, 'Group by', groupings.map(([title]) => title), index => update({keyOf: groupings[index][1]}));
    page.checkbox(controls, 'Only one-sided calls', false, onlyOneSided => update({onlyOneSided}));
    page.filter(controls, text => update({text}));
    update({});
}

function addWindows() {
    const windows = data.windows.map((window, id) => ({...window, id})), longest = d3.max(windows, window => secondsIn(mpiPartsOf(window)));
    new Table(page.section('Windows', 'MPI_Win_set_name gives a window its name. Others are numbered in order of creation, and share a row if they take each other\'s place.'), [
        {title: 'Window', value: window => windowLabel(window.id)},
        {title: 'Created at', value: window => window.created_at ?? 'unknown'},
        {title: 'Operations', value: window => window.operations, format: page.count},
        ...timeColumns(() => longest),
    ], windows, {shown: 6, sortedBy: 'Share'});
}
