
// The sections on traffic, links and NICs.

const HEAT = {light: ['#cfe3f5', '#6cb4e4', '#1f4e8c', '#0b1c38'], dark: ['#22385a', '#3670d0', '#6cb4e4', '#eaf5ff']};

function drawTraffic(parent, field, format) {
    const size = data.traffic.ranks_per_group, groups = Math.ceil(data.ranks / size);
    const cells = data.traffic.cells.filter(cell => cell[field] > 0), room = Math.min(page.isPrinting ? 380 : 512, Plot.roomIn(parent));
    // Smaller cells than this would vanish under the frame or on paper. They overlap instead, the strongest on top.
    const leastPixels = 3, pixels = clamp(Math.floor(room / groups), leastPixels, 60), side = Math.min(pixels * groups, Math.floor(room));
    const placeOfRank = rank => Math.min(Math.round(rank / size / groups * side), side - pixels);
    // Cells that hardly differ must not look as if they did.
    const [smallest, most] = d3.extent(cells, cell => cell[field]), least = Math.min(smallest, most / 8);
    const level = value => Math.log(value / least) / Math.log(most / least);
    const [light, dark] = [HEAT.light, HEAT.dark].map(shades => d3.scale.linear().domain([0, 1 / 3, 2 / 3, 1]).range(shades));
    const styleOf = value => ({color: light(level(value)), dark: dark(level(value))});
    const steps = [...new Set([0, 1 / 3, 2 / 3, 1].map(at => Math.round(least * (most / least) ** at)))].filter(value => value >= least);
    parent.selectAll('*').remove();
    page.legend(parent, steps.map(value => ({label: format(value), ...styleOf(value)})));

    const plot = new Plot(parent, 'Target rank', 'Origin rank'), at = new Map();
    const scale = d3.scale.linear().domain([0, groups * size]).range([0, side]);
    plot.resize(side, side);
    plot.canvas.attr({width: side, height: side});
    plot.xAxis.call(rankAxis(scale, 'bottom', Math.max(2, side / 70)));
    plot.yAxis.call(rankAxis(scale, 'left', Math.max(2, side / 50)));
    plot.surface.classed('frame', true).style('cursor', 'pointer');
    const shade = page.isDark() ? dark : light;
    for (const cell of cells.sort((a, b) => a[field] - b[field])) {
        at.set(`${cell[0]} ${cell[1]}`, cell);
        plot.context.fillStyle = shade(level(cell[field]));
        plot.context.fillRect(placeOfRank(cell[1]), placeOfRank(cell[0]), pixels, pixels);
    }
    const groupAt = offset => Math.floor(offset / side * groups) * size;
    plot.onClick((x, y) => navigation.rank(Math.min(data.ranks - 1, groupAt(y))));
    plot.onPoint((x, y) => {
        const cell = at.get(`${groupAt(y)} ${groupAt(x)}`);
        return cell && [`From ${rankRange(cell[0], size)} to ${rankRange(cell[1], size)}`,
                        `${page.counted(cell[2], 'operation')}, ${page.bytes(cell[3])}`];
    });
}

function addTraffic(parent) {
    const size = data.traffic.ranks_per_group, any = data.traffic.cells.length > 0;
    const section = page.section('Traffic', !any ? 'There were no one-sided operations.' :
        `One-sided operations, by the rank that calls them and their target${size > 1 ? `, in groups of ${size} ranks` : ''}. ` +
        'A blank cell has none, and a strong column is a hot target.', parent);
    if (!any)
        return () => {};
    const measures = [['bytes', 3, page.bytes], ['operations', 2, page.count]];
    const draw = () => drawTraffic(map, ...measures[menu.property('selectedIndex')].slice(1));
    const menu = page.menu(page.controls(section.attr('id', 'traffic')), 'Show', measures.map(([name]) => name), draw);
    const map = section.append('div');
    return draw;
}

function addLinks(section, title, links) {
    const loads = link => [{...page.parts.software, label: 'This job', seconds: link.load},
                           {label: 'Background', color: '#f08a24', seconds: link.background_load}];
    titledTable(section, title, [
        {title: 'Link', value: link => link.name},
        {title: 'Bandwidth', value: link => link.bandwidth, format: page.bandwidth},
        {title: 'Data', value: link => link.bytes, format: page.bytes},
        ...data.background ? [{title: 'Background', value: link => link.background_bytes, format: page.bytes}] : [],
        {title: 'In use', value: link => secondsIn(loads(link)), format: page.percent},
        {title: '', value: link => secondsIn(loads(link)), draw: (cell, link) =>
            drawBar(cell, loads(link), 1, load => [`${load.label}: ${page.percent(load.seconds)}`]).classed('gauge', true)},
    ], links, {shown: 6, sortedBy: 'In use'});
}

function addNetwork(parent) {
    const network = data.network;
    const sharing = !data.background ? '' : network.links_shared ?
        ` The background job, in orange, shared ${page.counted(network.links_shared, 'link')}.` : ' The background job shared no link.';
    const section = page.section('Network', `${page.counted(network.messages, 'message')} with ${page.bytes(network.bytes)}, ` +
        `over ${page.counted(network.links_used, 'link')}, counting each way.${sharing}`, parent).attr('id', 'network');
    if (!data.links.length)
        return;
    if (network.links_shared)
        addLinks(section, 'Links shared with the background job', data.links.filter(link => link.bytes && link.background_bytes));
    addLinks(section, 'Busiest links', data.links);
    const nics = titledTable(section, 'Busiest NICs', [
        {title: 'Host', value: nic => nic.host},
        {title: 'Messages', value: nic => nic.messages, format: page.count},
        {title: 'Sent', value: nic => nic.bytes_sent, format: page.bytes},
        {title: 'Received', value: nic => nic.bytes_received, format: page.bytes},
        {title: 'In use', value: nic => Math.max(nic.message_load, nic.atomics_load), format: page.percent},
        {title: 'Mean delay', value: nic => nic.messages ? nic.queued_seconds / nic.messages : null, format: page.time},
    ], data.nics, {shown: 6, sortedBy: 'In use'});
    page.note(nics, '"In use" is against the NIC\'s rate of messages or atomics, if it has a limit.');
}
