// The page of one run. page.data is the JSON of docs/reports.md, with a timeline in place of per_rank.
const data = page.data;

// Work is grey and blue, and waits have the other colors.
const PARTS = {
    computation: {label: 'Computation', color: '#c9ced6', meaning: 'Outside MPI, sleeps included'},
    software: {label: 'MPI software', color: '#1f4e8c', meaning: 'CPU time inside the library'},
    transfer: {label: 'Transfer', color: '#6cb4e4', meaning: 'What the messages would take anyway'},
    lock_contention: {label: 'Lock contention', color: '#c9281c', meaning: 'Another rank holds the lock'},
    progress: {label: 'Wait for progress', color: '#f08a24', meaning: 'The target must call MPI to serve the request'},
    target_busy: {label: 'Busy target', color: '#8c510a', meaning: 'The target is serving earlier requests'},
    fence: {label: 'Wait at fence', color: '#d6559f', meaning: 'Another rank has not reached the fence'},
    late_post: {label: 'Late post', color: '#e6b800', meaning: 'The target has not called MPI_Win_post'},
    late_complete: {label: 'Late complete', color: '#a23b72', meaning: 'The origin has not called MPI_Win_complete'},
    window_create: {label: 'Wait at window create', color: '#8a9a2b', meaning: 'Another rank has not come to create it'},
    window_free: {label: 'Wait at window free', color: '#556b1f', meaning: 'Another rank has not come to free it'},
    late_sender: {label: 'Late sender', color: '#f4978e', meaning: 'The message has not been sent'},
    late_receiver: {label: 'Late receiver', color: '#b5654d', meaning: 'The receiver is not ready for the message'},
    collective: {label: 'Wait at collective', color: '#a58ad6', meaning: 'Another rank has not reached the collective'},
    queueing: {label: 'Network queueing', color: '#149e8a', meaning: 'Messages wait behind others at a NIC or link'},
    memory_contention: {label: 'Memory contention', color: '#5b6770', meaning: 'Other ranks use the cache line or the memory'},
    storage: {label: 'Storage', color: '#5e3c99', meaning: 'The file system is serving an MPI-IO call'},
    polling: {label: 'Polling', color: '#d9b38c', meaning: 'Repeated calls that find nothing'},
    finalize: {label: 'Wait at finalize', color: '#efe3c2', meaning: 'This rank is done, and others are not'},
};

// Of anything with `time` and `waits`.
const partsOf = item => Object.entries(PARTS)
    .map(([name, style]) => ({...style, name, seconds: item.time[name] ?? item.waits[name] ?? 0}))
    .filter(part => part.seconds > 0);
const mpiPartsOf = item => partsOf(item).filter(part => part.name !== 'computation');
const secondsIn = parts => d3.sum(parts, part => part.seconds);
const allSeconds = secondsIn(partsOf(data));
const counted = (count, noun) => `${page.count(count)} ${noun}${count === 1 ? '' : 's'}`;

function windowLabel(id) {
    const window = data.windows[id];
    if (!window)
        return null;
    return window.name ?? (window.count > 1 ? `${window.count} windows, from #${window.first}` : `#${window.first}`);
}

function drawBar(parent, parts, full, describe) {
    const bar = parent.append('div').attr('class', 'bar');
    bar.selectAll('div').data(parts).enter().append('div').call(page.tooltip, describe)
        .style('background', part => part.color).style('width', part => `${100 * part.seconds / full}%`);
    return bar;
}

function addHeader() {
    const doubt = data.uncertainty_seconds;
    const digits = doubt ? Math.floor(Math.log10(data.simulated_seconds)) - Math.floor(Math.log10(doubt / 3)) + 1 : 4;
    page.main.append('h1').text(`Predicted time: ${page.time(data.simulated_seconds, Math.min(4, Math.max(1, digits)))}` +
        (doubt ? ` ± ${page.time(doubt, 2)}` : ''));
    page.main.append('p').append('code').text(data.command_line);
    page.main.append('p').attr('class', 'note').text([
        `${data.replayed ? 'Replayed' : 'Simulated'} by rmasim ${data.version}: ${counted(data.ranks, 'rank')} on ${counted(data.hosts, 'host')}`,
        `platform ${data.platform ?? 'built in'}`,
        `profile ${data.profile}${data.settings.length ? ` with ${data.settings.join(', ')}` : ''}`,
        `${data.profile_values['net.model']} model, ${data.profile_values['net.routing']} routing`,
        data.compute === 'none' ? 'computation is not measured' : 'computation measured',
    ].join(' · '));
    page.main.append('p').attr('class', 'note').text(data.assumptions.join(' '));
    const region = data.region ? ['This page covers only the region that MPI_Pcontrol marks, on ' +
        `${counted(data.region.ranks, 'rank')}. The whole run takes ${page.time(data.whole_run_seconds, 4)}.`] : [];
    for (const caveat of [...region, ...data.caveats])
        page.main.append('p').attr('class', 'caveat').text(caveat);
}

function addCosts() {
    const section = page.section('Where the time goes'), parts = partsOf(data).sort((a, b) => b.seconds - a.seconds);
    drawBar(section, parts, allSeconds, part => [`${part.label}: ${page.percent(part.seconds / allSeconds)}`, part.meaning])
        .classed('large', true);
    const columns = section.append('div').attr('class', 'columns');
    const items = columns.append('ul').selectAll('li').data(data.costs.slice(0, 3)).enter().append('li');
    items.append('div').text(cost => cost.sentence);
    items.filter((cost, i) => cost.remedy && data.costs.findIndex(other => other.remedy === cost.remedy) === i)
        .append('div').attr('class', 'note').text(cost => cost.remedy);
    if (data.costs.slice(0, 3).some(cost => cost.sentence.includes('+0x')))
        columns.select('ul').append('p').attr('class', 'note').text('Addresses stand for source lines in code that was compiled without -g.');
    page.table(columns.append('div'), [
        {title: 'Part', value: part => part.label, draw(cell, part) {
            cell.style('white-space', 'nowrap').append('span').attr('class', 'swatch').style('background', part.color);
            cell.append('span').text(part.label);
        }},
        {title: 'Share', value: part => part.seconds / allSeconds, format: page.percent},
        {title: 'Meaning', value: part => part.meaning},
    ], parts.filter(part => part.seconds >= 0.0005 * allSeconds));
}

function mainWait(site) {
    const part = partsOf(site).filter(({name}) => name in site.waits).sort((a, b) => b.seconds - a.seconds)[0];
    if (!part || part.seconds < 0.05 * secondsIn(mpiPartsOf(site)))
        return null;
    const culprit = site.waited_for[part.name]?.[0];
    return part.label + (culprit?.seconds > 0.55 * part.seconds ? ` (rank ${culprit.rank})` : '');
}

// The columns that call sites and windows share.
function timeColumns(items) {
    const longest = d3.max(items, item => secondsIn(mpiPartsOf(item))), ranks = data.region?.ranks ?? data.ranks;
    return [
        {title: 'Data', value: item => item.bytes || null, format: page.bytes},
        {title: 'Per rank', value: item => secondsIn(mpiPartsOf(item)) / ranks, format: page.time},
        {title: 'Share', value: item => secondsIn(mpiPartsOf(item)) / allSeconds, format: page.percent},
        {title: 'Made up of', value: item => secondsIn(mpiPartsOf(item)), draw: (cell, item) =>
            drawBar(cell, mpiPartsOf(item), longest, part => [`${part.label}: ${page.time(part.seconds / ranks)} per rank`])},
    ];
}

function addSites() {
    const sites = data.sites.filter(site => site.call);
    const section = page.section('Call sites', 'Time inside MPI. Shares are of the time of all ranks. Click a heading to sort.');
    page.table(section.attr('id', 'sites'), [
        {title: 'Call', value: site => site.call},
        {title: 'Source', value: site => site.source ?? 'unknown'},
        {title: 'Window', value: site => windowLabel(site.window)},
        {title: 'Calls', value: site => site.count, format: page.count, draw: (cell, {count, polled}) =>
            cell.text(!polled ? page.count(count) : count ? `${page.count(count)} + polls` : 'polls')},
        ...timeColumns(sites),
        {title: 'Main wait', value: mainWait},
    ], sites, 12);
}

function addWindows() {
    const windows = data.windows.map((window, id) => ({...window, id}))
        .sort((a, b) => secondsIn(mpiPartsOf(b)) - secondsIn(mpiPartsOf(a)));
    page.table(page.section('Windows', 'MPI_Win_set_name gives a window its name. Others are numbered in order of creation, and share a row if they take each other\'s place.'), [
        {title: 'Window', value: window => windowLabel(window.id)},
        {title: 'Created at', value: window => window.created_at ?? 'unknown'},
        {title: 'Operations', value: window => window.operations, format: page.count},
        ...timeColumns(windows),
    ], windows, 6);
}

function addFiles() {
    const rows = Object.entries(data.files).map(([name, volume]) => ({name, ...volume})).filter(row => row.count);
    if (!rows.length)
        return;
    const note = `MPI-IO, counting each rank's call. Waiting for storage takes ${page.percent(data.waits.storage / allSeconds)} of all time.`;
    page.table(page.section('Files', note).attr('id', 'files'), [
        {title: 'Access', value: row => row.name},
        {title: 'Calls', value: row => row.count, format: page.count},
        {title: 'Data', value: row => row.bytes, format: page.bytes},
        {title: 'Mean size', value: row => Math.round(row.bytes / row.count), format: page.bytes},
    ], rows);
}

function addLocks(timeline) {
    const section = page.section('Lock queues', data.locks.length ?
        'Requests that wait for a lock. The plot zooms and moves with the timeline.' : 'No request had to wait for a lock.');
    if (!data.locks.length)
        return;
    timeline.addQueues(section.attr('id', 'locks'));
    page.table(section, [
        {title: 'Window', value: lock => windowLabel(lock.window)},
        {title: 'Lock on rank', value: lock => lock.rank, format: String},
        {title: 'Longest queue', value: lock => lock.longest_queue, format: page.count},
        {title: 'Queued, all requests together', value: lock => lock.queued_seconds, format: page.time},
    ], data.locks, 4);
}

function drawTraffic(parent, field, format) {
    const size = data.traffic.ranks_per_group, groups = Math.ceil(data.ranks / size), cells = data.traffic.cells;
    const pixels = Math.min(60, Math.max(2, Math.floor(460 / groups))), side = pixels * groups;
    const [least, most] = d3.extent(cells.filter(cell => cell[field] > 0), cell => cell[field]);
    const shades = ['#cfe3f5', '#6cb4e4', '#1f4e8c', '#0b1c38'];
    const level = value => most > least ? Math.log(value / least) / Math.log(most / least) : 2 / 3;
    const color = d3.scale.linear().domain([0, 1 / 3, 2 / 3, 1]).range(shades);
    const steps = most > least ? [0, 1 / 3, 2 / 3, 1].map(at => least * (most / least) ** at) : most ? [most] : [];
    parent.selectAll('*').remove();
    page.legend(parent, steps.map(value => ({label: format(Math.round(value)), color: color(level(value))})));

    const plot = makePlot(parent, side, side, 'Target rank', 'Origin rank'), at = new Map();
    const scale = d3.scale.linear().domain([0, groups * size]).range([0, side]);
    plot.xAxis.call(rankAxis(scale, 'bottom', side / 50));
    plot.yAxis.call(rankAxis(scale, 'left', side / 50));
    plot.surface.attr('stroke', '#e3e6eb');
    for (const cell of cells.filter(candidate => candidate[field] > 0)) {
        at.set(`${cell[0]} ${cell[1]}`, cell);
        plot.context.fillStyle = color(level(cell[field]));
        plot.context.fillRect(cell[1] / size * pixels, cell[0] / size * pixels, pixels, pixels);
    }
    page.tooltip(plot.surface, function () {
        const [target, origin] = d3.mouse(this).map(offset => Math.floor(offset / pixels) * size);
        const cell = at.get(`${origin} ${target}`);
        return cell && [`From ${rankRange(origin, size)} to ${rankRange(target, size)}`,
                        `${counted(cell[2], 'operation')}, ${page.bytes(cell[3])}`];
    });
}

function addTraffic(parent) {
    const size = data.traffic.ranks_per_group, any = data.traffic.cells.length > 0;
    const section = page.section('Traffic', !any ? 'There were no one-sided operations.' :
        `One-sided operations, by the rank that calls them and their target${size > 1 ? `, in groups of ${size} ranks` : ''}. ` +
        'White is none; a dark column is a hot target.', parent);
    if (!any)
        return;
    const measures = [['bytes', 3, page.bytes], ['operations', 2, page.count]];
    const menu = section.attr('id', 'traffic').append('label').text('Show ').append('select'), map = section.append('div');
    const draw = () => drawTraffic(map, ...measures[menu.property('selectedIndex')].slice(1));
    menu.on('change', draw).selectAll('option').data(measures).enter().append('option').text(([name]) => name);
    draw();
}

function addLinks(section, title, links) {
    const loads = link => [{label: 'This job', color: '#1f4e8c', seconds: link.load},
                           {label: 'Background', color: '#f08a24', seconds: link.background_load}];
    section.append('h3').text(title);
    page.table(section, [
        {title: 'Link', value: link => link.name},
        {title: 'Data', value: link => link.bytes, format: page.bytes},
        ...data.background ? [{title: 'Background', value: link => link.background_bytes, format: page.bytes}] : [],
        {title: 'In use', value: link => secondsIn(loads(link)), format: page.percent},
        {title: '', value: link => secondsIn(loads(link)), draw: (cell, link) =>
            drawBar(cell, loads(link), 1, load => [`${load.label}: ${page.percent(load.seconds)}`]).classed('gauge', true)},
    ], links, 6);
}

function addNetwork(parent) {
    const network = data.network;
    const sharing = !data.background ? '' : network.links_shared ?
        ` The background job, in orange, shared ${counted(network.links_shared, 'link')}.` : ' The background job shared no link.';
    const section = page.section('Network', `${counted(network.messages, 'message')} with ${page.bytes(network.bytes)}, ` +
        `over ${counted(network.links_used, 'link')}, counting each way.${sharing}`, parent).attr('id', 'network');
    if (!data.links.length)
        return;
    if (network.links_shared)
        addLinks(section, 'Links shared with the background job', data.links.filter(link => link.bytes && link.background_bytes));
    addLinks(section, 'Busiest links', data.links);
    section.append('h3').text('Busiest NICs');
    section.append('p').attr('class', 'note').text('"In use" is against the NIC\'s rate of messages or atomics, if it has a limit.');
    page.table(section, [
        {title: 'Host', value: nic => nic.host},
        {title: 'Messages', value: nic => nic.messages, format: page.count},
        {title: 'Sent', value: nic => nic.bytes_sent, format: page.bytes},
        {title: 'Received', value: nic => nic.bytes_received, format: page.bytes},
        {title: 'In use', value: nic => Math.max(nic.message_load, nic.atomics_load), format: page.percent},
        {title: 'Mean delay', value: nic => nic.messages ? nic.queued_seconds / nic.messages : null, format: page.time},
    ], data.nics, 6);
}

addHeader();
if (allSeconds > 0) {
    const sites = new Map(data.sites.filter(site => site.call)
        .map(site => [site.id, site.call + (site.source ? ` at ${site.source}` : '')]));
    const timeline = new Timeline(PARTS, id => sites.get(id));
    addCosts();
    timeline.addRanks();
    addLocks(timeline);
    timeline.draw();
    addSites();
    if (data.windows.length)
        addWindows();
    addFiles();
}
const lastRow = page.main.append('div').attr('class', 'columns');
addTraffic(lastRow);
addNetwork(lastRow);
