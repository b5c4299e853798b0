
// The page of one run, from top to bottom.

function addHeadline() {
    if (data.partial) {
        page.main.append('h1').text(`Partial report: the run stopped at ${page.time(data.partial.seconds, 4)}, before its end`);
        page.main.append('p').attr('class', 'caveat grave').text([`Cause: ${data.partial.reason}`, ...data.partial.findings].join('\n'));
        return;
    }
    const doubt = data.uncertainty_seconds;
    const digits = doubt ? Math.floor(Math.log10(data.simulated_seconds)) - Math.floor(Math.log10(doubt / 3)) + 1 : 4;
    page.main.append('h1').text(`Predicted time: ${page.time(data.simulated_seconds, clamp(digits, 1, 4))}` +
        (doubt ? ` ± ${page.time(doubt, 2)}` : ''));
}

function addHeader() {
    addHeadline();
    page.main.append('p').append('code').text(data.command_line);
    page.note(page.main, [
        `${data.replayed ? 'Replayed' : 'Simulated'} by rmasim ${data.version}: ${page.counted(data.ranks, 'rank')} on ${page.counted(data.hosts, 'host')}`,
        `platform ${data.platform ?? 'built in'}`,
        `profile ${data.profile}${data.settings.length ? ` with ${data.settings.join(', ')}` : ''}`,
        `${data.profile_values['net.model']} model, ${data.profile_values['net.routing']} routing`,
        data.compute === 'none' ? 'computation is not measured' : 'computation measured',
    ].join(' · '));
    page.note(page.main, (data.assumptions ?? []).join(' '));
    const region = data.region ? [`This page covers only the region that MPI_Pcontrol marks, on ${page.counted(data.region.ranks, 'rank')}.` +
        (data.partial ? '' : ` The whole run takes ${page.time(data.whole_run_seconds, 4)}.`)] : [];
    for (const caveat of [...region, ...data.caveats])
        page.main.append('p').attr('class', 'caveat').text(caveat);
}

function addRaces() {
    const count = data.race_count, section = page.section('Races').attr('id', 'races');
    if (!count) {
        page.note(section, 'The race check found none. It sees loads and stores only in a program that was built with -fsanitize=thread.');
        return;
    }
    section.append('p').attr('class', 'caveat grave').text(`The race check found ${page.counted(count, 'race')}` +
        `${count > data.races.length ? `, of which the page has ${data.races.length}` : ''}. The program's results may be wrong.`);
    const describe = ({rank, thread, access, call, source}) =>
        `rank ${rank}${thread ? `, thread ${thread}` : ''}: ${call ?? access.replaceAll('_', ' ')}${source ? ` at ${source}` : ''}`;
    const memoryOf = race => `${page.bytes(race.bytes)} of rank ${race.rank}, ` + (!Number.isInteger(race.window) ? 'in a buffer' :
        `at ${race.dynamic ? `0x${race.offset?.toString(16)}` : `byte ${race.offset}`} of window ${race.window_name ?? race.window}`);
    new Table(section, [
        {title: 'Kind', value: race => race.kind},
        {title: 'Times', value: race => race.count, format: page.count},
        {title: 'First', value: race => describe(race.accesses[0])},
        {title: 'Second', value: race => describe(race.accesses[1])},
        {title: 'Memory', value: memoryOf, prose: true},
    ], data.races, {shown: 10, detail: race => cell => {
        cell.append('p').text(race.missing);
        for (const access of race.accesses) {
            cell.append('div').text(`${describe(access)}, as ${access.access.replaceAll('_', ' ')}`);
            cell.append('ol').selectAll('li').data(access.path).enter().append('li').text(frame => [frame.function, frame.source].filter(Boolean).join(' at '));
        }
    }});
}

function addCosts() {
    const section = page.section('Where the time goes'), parts = largestFirst(partsOf(data));
    drawShares(section, parts);
    const columns = section.append('div').attr('class', 'columns');
    const items = columns.append('ul').selectAll('li').data(data.costs.slice(0, 3)).enter().append('li');
    items.append('div').text(cost => cost.sentence);
    items.filter((cost, i) => cost.remedy && data.costs.findIndex(other => other.remedy === cost.remedy) === i)
        .append('div').attr('class', 'note').text(cost => cost.remedy);
    if (data.costs.slice(0, 3).some(cost => cost.sentence.includes('+0x')))
        page.note(columns.select('ul'), 'Addresses stand for source lines in code that was compiled without -g.');
    new Table(columns.append('div'), [
        Table.partColumn('Part', part => part.name),
        {title: 'Share', value: part => part.seconds / allSeconds, format: page.percent},
        {title: 'Meaning', value: part => part.meaning, prose: true},
    ], parts.filter(part => part.seconds >= 0.0005 * allSeconds), {sortedBy: 'Share'});
}

function addCriticalPath(axis) {
    const path = data.critical_path;
    const section = page.section('Critical path', `The chain of computation, calls and messages that the end of the run waited for. It is ` +
        `${page.time(path.seconds, 4)} long, and only time saved on it makes the run shorter.`).attr('id', 'critical');
    const parts = largestFirst(Object.entries(path.parts).map(([name, seconds]) => ({...page.part(name), seconds})).filter(part => part.seconds > 0));
    drawShares(section, parts);
    const columns = section.append('div').attr('class', 'columns narrow');
    const addTable = (title, rows, ...naming) => rows?.length && titledTable(columns, title, [...naming,
        {title: 'Time', value: row => row.seconds, format: page.time},
        {title: 'Share', value: row => row.seconds / path.seconds, format: page.percent},
    ], rows, {shown: 5, sortedBy: 'Time'});
    addTable('By part', parts, Table.partColumn('Part', part => part.name));
    addTable('By call site', path.sites, Table.partColumn('Part', site => site.part),
        {title: 'Call', value: site => site.call ? `${site.part === 'computation' ? 'before ' : ''}${placeOf(site)}` : site.source});
    addTable('By rank', path.ranks, rankColumn('Rank', row => row.rank));
    addTable('By link', path.links, {title: 'Link', value: link => link.name},
        {title: 'Bandwidth', value: link => data.links.find(({name}) => name === link.name)?.bandwidth, format: page.bandwidth});
    if (axis && !data.timeline)
        addPathAlone(section, axis);
}

function addSensitivity() {
    const rows = ['latency', 'bandwidth', 'computation'].filter(name => Number.isFinite(data.sensitivity[name])).map(name =>
        ({name, value: Math.abs(data.sensitivity[name]) < 0.005 ? 0 : data.sensitivity[name], isUnsure: data.sensitivity.unsure?.includes(name)}));
    const section = page.section('Sensitivity', 'By how many percent the predicted time changes for 1 % more of a quantity. It is 1 for latency if ' +
        'latency is all that matters, −1 for bandwidth if that is, and 0 for what does not matter. It holds for small changes. Sleeps are no computation here.');
    new Table(section.attr('id', 'sensitivity'), [
        {title: 'Quantity', value: row => row.name},
        {title: 'Sensitivity', value: row => row.value, format: value => page.signed(value, size => size.toFixed(2))},
        {title: 'For 5 % more', value: row => row.value, format: value => page.signed(Number((0.05 * value).toFixed(3)), page.percent)},
        ...rows.some(row => row.isUnsure) ? [{title: 'Trust', value: row => row.isUnsure ? 'unsure: check it with a second run' : null}] : [],
    ], rows);
}

function addLongestWaits() {
    const spanOf = wait => [wait.start_seconds - origin, wait.end_seconds - origin], isLock = wait => wait.part === 'lock_contention';
    const section = page.section('Longest waits', 'The ten longest of each cause. A lock guards the memory of its target, and its last holder ' +
        'is the rank whose release ended the wait. Others may have held it for longer in the same wait.');
    const causes = largestFirst(partsOf(data)).filter(part => data.longest_waits.some(wait => wait.part === part.name));
    const waitsOf = choice => data.longest_waits.filter(wait => !causes[choice] || wait.part === causes[choice].name);
    page.menu(page.controls(section), 'Cause', [...causes.map(part => part.label), 'all causes'], choice => table.show(waitsOf(choice)));
    const table = new Table(section.attr('id', 'waits'), [
        Table.partColumn('Cause', wait => wait.part),
        {title: 'Length', value: wait => wait.seconds, format: seconds => page.time(seconds, 4)},
        rankColumn('Rank', wait => wait.rank, spanOf),
        {title: 'Call', value: wait => siteLabel(wait.site)},
        {title: 'Begins', value: wait => spanOf(wait)[0], format: seconds => page.time(seconds, 6), ascends: true},
        rankColumn('Waited for', wait => isLock(wait) ? null : wait.waited_for, spanOf),
        ...data.longest_waits.some(isLock) ? [rankColumn('Lock\'s target', wait => isLock(wait) ? wait.waited_for : null, spanOf),
                                              rankColumn('Last holder', wait => wait.holder, spanOf)] : [],
    ], waitsOf(0), {shown: 6, sortedBy: 'Length'});
}

function addLocks(timeline) {
    const section = page.section('Lock queues', !data.locks.length ? 'No request had to wait for a lock.' :
        `Requests that wait for a lock.${timeline ? ' The plot zooms and moves with the timeline.' : ''}`);
    if (!data.locks.length)
        return;
    timeline?.addQueues(section);
    new Table(section.attr('id', 'locks'), [
        {title: 'Window', value: lock => windowLabel(lock.window)},
        rankColumn('Lock\'s target', lock => lock.rank),
        {title: 'Longest queue', value: lock => lock.longest_queue, format: page.count},
        {title: 'Queued, all requests together', value: lock => lock.queued_seconds, format: page.time},
    ], data.locks, {shown: 4, sortedBy: 'Queued, all requests together'});
}

function addFiles() {
    const rows = Object.entries(data.files ?? {}).map(([name, volume]) => ({name, ...volume})).filter(row => row.count);
    if (!rows.length)
        return;
    const note = `MPI-IO, counting each rank's call. Waiting for storage takes ${page.percent(data.waits.storage / allSeconds)} of all time.`;
    new Table(page.section('Files', note).attr('id', 'files'), [
        {title: 'Access', value: row => row.name},
        {title: 'Calls', value: row => row.count, format: page.count},
        {title: 'Data', value: row => row.bytes, format: page.bytes},
        {title: 'Mean size', value: row => Math.round(row.bytes / row.count), format: page.bytes},
    ], rows);
}

// A single rank's calls are finer than the grid's slices.
function makeAxis() {
    const seconds = data.timeline?.seconds ?? criticalSegments.at(-1)?.end;
    return seconds > 0 ? new TimeAxis(seconds, Math.max(seconds * 1e-9, 1e-9)) : null;
}

function addTime() {
    const axis = makeAxis(), timeline = data.timeline && axis ? new Timeline(axis) : null;
    addCosts();
    if (timeline)
        timeline.addRanks();
    else
        page.section('Timeline', 'This page has no timeline. To get one, run the program again with --html FILE, or with ' +
            '--json FILE --timeline, which saves the timeline for rmasim report.').attr('id', 'no-timeline');
    if (data.critical_path?.seconds > 0)
        addCriticalPath(axis);
    if (data.sensitivity)
        addSensitivity();
    addSites();
    if (data.longest_waits?.length)
        addLongestWaits();
    new RankView(timeline && axis);
    addLocks(timeline);
    if (data.windows.length)
        addWindows();
    addFiles();
    return axis;
}

addHeader();
if (data.races)
    addRaces();
const timeAxis = allSeconds > 0 ? addTime() : null;
const lastRow = page.main.append('div').attr('class', 'columns');
const drawHeatMap = data.traffic ? addTraffic(lastRow) : () => {};
addNetwork(lastRow);
// Plots are drawn last, when it is known how much room they have.
page.keepPainted(drawHeatMap);
timeAxis?.resize();
