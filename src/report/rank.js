
// The section on one rank: its host, its time, its own timeline, its longest calls and its peers.
class RankView {
    // `axis` is null if the page has no timeline.
    constructor(axis) {
        this.axis = axis;
        this.section = page.section('One rank').attr('id', 'rank');
        if (data.per_rank && data.ranks > 1)
            this.addOverview();
        const controls = page.controls(this.section);
        this.input = controls.append('label').text('Rank ').append('input').attr({type: 'number', min: 0, max: data.ranks - 1})
            .on('change', () => this.show(clamp(Math.round(this.input.property('value')), 0, data.ranks - 1)));
        page.button(controls, 'Previous', () => this.show((this.rank + data.ranks - 1) % data.ranks));
        page.button(controls, 'Next', () => this.show((this.rank + 1) % data.ranks));
        this.heading = this.section.append('h3').attr('aria-live', 'polite');
        this.facts = this.section.append('div');
        if (axis) {
            axis.addButtons(controls);
            this.plot = axis.addPlot(this.section, 'This rank', () => 64, () => this.drawHistory());
            this.plot.onPoint(x => this.describe(x));
        }
        this.tables = this.section.append('div');
        navigation.on('rank', (rank, span, scrolls = true) => {
            this.show(rank);
            if (span)
                axis?.show(span[0] - (span[1] - span[0]) / 2, span[1] + (span[1] - span[0]) / 2);
            if (scrolls)
                this.heading.node().scrollIntoView({block: 'center'});
        });
        addEventListener('hashchange', () => this.followAddress());
        this.show(data.critical_path?.ranks?.[0]?.rank ?? 0);
        this.followAddress();
    }

    followAddress() {
        const rank = /^#rank=(\d+)$/.exec(location.hash)?.[1];
        if (rank < data.ranks)
            navigation.rank(Number(rank));
    }

    // Every rank's time side by side, to see which one to look at.
    async addOverview() {
        const section = this.section, styles = partsOf(data);
        page.note(section, 'The time of all ranks side by side. A click chooses one, and so does every rank\'s number in a table.');
        const plot = new Plot(section, 'Rank', 'Time'), all = [];
        const rankAt = x => Math.floor(x / plot.width * data.ranks);
        const ranksAt = x => all.slice(rankAt(Math.floor(x)), Math.max(rankAt(Math.floor(x)) + 1, rankAt(Math.floor(x) + 1)));
        const meansAt = x => {
            const some = ranksAt(x);
            return styles.map(({name}) => d3.mean(some, total => total.time[name] ?? total.waits[name]) ?? 0);
        };
        let longest = 0;
        const draw = () => {
            plot.resize(Plot.roomIn(section), 110);
            const {context, width, height} = plot, image = new ImageData(width, height), pixels = styles.map(pixelOf);
            const hasGaps = width / data.ranks >= 6;
            for (let x = 0; longest && x < width; x++)
                if (!hasGaps || rankAt(x) === rankAt(x + 1))
                    stack(image, x, height, height, pixels, meansAt(x).map(seconds => seconds / longest));
            context.putImageData(image, 0, 0);
            plot.xAxis.call(rankAxis(d3.scale.linear().domain([0, data.ranks]).range([0, width]), 'bottom', Math.max(3, width / 80)));
            plot.yAxis.call(d3.svg.axis().scale(d3.scale.linear().domain([0, longest]).range([height, 0])).orient('left').ticks(2)
                .tickFormat(seconds => page.time(seconds)));
        };
        plot.yTitle.remove();
        page.keepPainted(draw);
        for (let first = 0; first < data.ranks; first += data.per_rank.ranks_per_chunk) {
            await totals.get(first);
            all.push(...totals.unpacked.get(first / data.per_rank.ranks_per_chunk) ?? []);
        }
        longest = d3.max(all, ({time, waits}) => d3.sum(Object.values(time)) + d3.sum(Object.values(waits)));
        plot.onPoint(x => [`${ranksAt(x).length > 1 ? 'The mean of' : 'The time of'} ${rankRange(rankAt(Math.floor(x)), ranksAt(x).length)}`,
                           ...shareLines(meansAt(x).map((seconds, i, means) => [styles[i].label, seconds / d3.sum(means)]))]);
        plot.onClick(x => this.show(rankAt(x)));
        plot.surface.style('cursor', 'pointer');
        draw();
    }

    async show(rank) {
        this.rank = rank;
        this.input.property('value', rank);
        const [total, history] = await Promise.all([totals.get(rank), histories.get(rank)]);
        if (rank !== this.rank)
            return;
        this.history = history;
        this.heading.text(`Rank ${rank}${total ? `, on host ${total.host}` : ''}`);
        this.facts.selectAll('*').remove();
        this.tables.selectAll('*').remove();
        this.addFacts(total);
        if (this.plot) {
            this.plot.resize(this.axis.width, 64);
            this.drawHistory();
        }
        if (history)
            this.addCalls(history);
        this.addPeers(history ?? this.peersInTraffic());
    }

    addFacts(total) {
        const parts = total ? largestFirst(partsOf(total)) : [], seconds = secondsIn(parts);
        const critical = data.critical_path?.ranks?.find(({rank}) => rank === this.rank);
        const mixed = this.history?.stretches.filter(stretch => stretch.isMixed) ?? [];
        page.note(this.facts, [
            total && (seconds ? `Its time is ${page.time(seconds, 4)}.` : 'It has no time here.'),
            total?.waitedFor && `Ranks waited ${page.time(total.waitedFor)} in all for it, or for its locks.`,
            critical && `It has ${page.percent(critical.seconds / data.critical_path.seconds)} of the critical path` +
                (this.plot ? ', where the line is.' : '.'),
            mixed.length && `Short calls are stacked in stretches of up to ${page.time(d3.max(mixed, ({start, end}) => end - start))}, ` +
                'each of which knows its longest call. --perfetto exports every call.',
            (!total || (this.plot && !this.history)) && 'The page does not have all details of this rank.',
        ].filter(Boolean).join(' '));
        page.legend(this.facts, parts.filter(part => part.seconds >= 0.0005 * seconds)
            .map(part => ({...part, label: `${part.label} ${page.percent(part.seconds / seconds)}`})));
    }

    // Pieces of time with constant shares of the parts. In a single call the waits come before the transfer.
    static piecesOf({start, end, isMixed, parts, call}) {
        const sharesOf = (some, seconds) => some.map(part => [part.name, part.seconds / seconds]);
        if (isMixed || !call)
            return [{start, end, shares: sharesOf(parts, isMixed ? end - start : secondsIn(parts))}];
        const software = sharesOf(parts.filter(part => part.name === 'software'), call.seconds), idle = 1 - (software[0]?.[1] ?? 0);
        const steps = [...parts.filter(part => isWait(part.name)), ...parts.filter(part => part.name === 'transfer')];
        const pieces = [{start, end: call.start, shares: [['computation', 1]]}];
        for (const step of steps) {
            const from = pieces.at(-1).end;
            pieces.push({start: from, end: from + (end - call.start) * step.seconds / secondsIn(steps), shares: [...software, [step.name, idle]]});
        }
        return steps.length ? pieces : [...pieces, {start: call.start, end, shares: software}];
    }

    drawHistory() {
        const {context, width, height} = this.plot, axis = this.axis, names = data.timeline.history.parts;
        const shares = d3.range(width).map(() => names.map(() => 0)), image = new ImageData(width, height);
        const shown = this.history?.stretches.filter(({start, end}) => end > axis.from && start < axis.to) ?? [];
        for (const piece of shown.flatMap(RankView.piecesOf)) {
            const from = clamp(axis.x(piece.start), 0, width), to = clamp(axis.x(piece.end), 0, width);
            for (let x = Math.floor(from); x < to; x++)
                for (const [name, share] of piece.shares)
                    shares[x][names.indexOf(name)] += share * (Math.min(to, x + 1) - Math.max(from, x));
        }
        const pixels = names.map(name => pixelOf(page.part(name)));
        shares.forEach((column, x) => stack(image, x, height, height - 8, pixels, column));
        context.putImageData(image, 0, 0);
        // Calls that are wide enough are set apart.
        for (const {start, end} of shown)
            if (axis.x(end) - axis.x(start) >= 8)
                context.clearRect(Math.round(axis.x(end)), 0, 1, height);
        this.shares = shares;
        this.plot.overlay.selectAll('*').remove();
        drawCriticalPath(this.plot, axis, rank => rank === this.rank ? 3 : null, false);
    }

    describe(x) {
        const names = data.timeline.history.parts;
        return this.history && [`At ${this.axis.timeAt(x)}, rank ${this.rank}`,
            ...shareLines(this.shares[Math.floor(x)].map((share, i) => [page.part(names[i]).label, share])),
            ...describeCall(this.history, this.axis.x.invert(x))];
    }

    addCalls(history) {
        const calls = largestFirst(history.stretches.map(stretch => stretch.call).filter(Boolean));
        if (!calls.length)
            return;
        const spanOf = call => [call.start, call.start + call.seconds];
        titledTable(this.tables, 'Its longest calls', [
            {title: 'Call', value: call => siteLabel(call.site)},
            {title: 'Begins', value: call => call.start, format: page.time, ascends: true, draw: (cell, call) =>
                page.button(cell, page.time(call.start, 6), () => navigation.rank(this.rank, spanOf(call))).attr('class', 'plain link')},
            {title: 'Length', value: call => call.seconds, format: seconds => page.time(seconds, 4)},
            {title: 'Main wait', value: call => call.wait && page.part(call.wait.name).label},
            {title: 'Waits', value: call => call.wait?.seconds, format: seconds => page.time(seconds, 4)},
            rankColumn('Target', call => call.target ?? (call.wait?.name === 'lock_contention' ? call.waitedFor : null), spanOf),
            rankColumn('Waited for', call => call.wait?.name === 'lock_contention' ? null : call.waitedFor, spanOf),
            rankColumn('Last holder', call => call.holder, spanOf),
        ], calls, {shown: 5, sortedBy: 'Length'}).attr('id', 'calls');
    }

    // A run without a timeline has only the traffic's cells, which are single ranks in a small job.
    peersInTraffic() {
        if (data.traffic?.ranks_per_group !== 1)
            return null;
        const way = (own, other) => {
            const listed = data.traffic.cells.filter(cell => cell[own] === this.rank).map(cell => ({rank: cell[other], count: cell[2], bytes: cell[3]}));
            return {listed, peerCount: listed.length, count: d3.sum(listed, peer => peer.count), bytes: d3.sum(listed, peer => peer.bytes)};
        };
        return {targets: way(0, 1), origins: way(1, 0)};
    }

    addPeers(peers) {
        if (!peers) {
            page.note(this.tables, data.timeline ? 'Its peers did not fit in the page.' : 'Its peers are saved only with --timeline, in a job of this size.');
            return;
        }
        const columns = this.tables.append('div').attr({class: 'columns', id: 'peers'});
        const what = this.history ? 'One-sided operations and sends' : 'One-sided operations', hasAll = !this.history || data.timeline.history.has_all_peers;
        for (const [title, {count, bytes, peerCount, listed}] of [['Its targets', peers.targets], ['Ranks that target it', peers.origins]]) {
            const box = columns.append('div');
            box.append('h3').text(title);
            page.note(box, !count ? `${what}: none.` : `${what}: ${page.count(count)}, with ${page.bytes(bytes)}` +
                (hasAll ? ` and ${page.counted(peerCount, 'peer')}.` : '. The run has too many pairs to count all, so peers may be missing, and their figures too low.') +
                (listed.length < peerCount ? ` The ${listed.length} with the most data are listed.` : ''));
            if (!listed.length)
                continue;
            new Table(box, [
                rankColumn('Rank', peer => peer.rank),
                {title: 'Host', value: peer => totals.peek(peer.rank)?.host, draw: (cell, peer) => totals.get(peer.rank).then(total => cell.text(total?.host ?? ''))},
                {title: 'Count', value: peer => peer.count, format: page.count},
                {title: 'Data', value: peer => peer.bytes, format: page.bytes},
            ], listed, {shown: 6, sortedBy: 'Data'});
        }
    }
}
