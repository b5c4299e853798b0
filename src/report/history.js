
// What the page knows of each single rank. It comes in deflated chunks of consecutive ranks, unpacked on demand.
//
// A chunk of page.data.per_rank is the JSON of that field for its ranks. One of page.data.timeline.history is empty if it
// did not fit, or else this for each rank, in the terms of history.h:
//
//     rank     = amount tick, number of stretches, the stretches, targets, origins
//     stretch  = number of ticks since the last, number of ticks long, number 2 * bits of parts + mixed,
//                for each such part: if mixed a number of 120ths, else an amount;
//                number 1 + site, or 0 and no more;
//                if mixed: number of ticks until the call, amount of its length, number of its wait's part, amount of that;
//                rank target, rank waited for, rank holder
//     targets  = number of transfers, amount of bytes, number of peers, number listed, and for each of those:
//                rank, number of transfers, amount of bytes
//
// A number has 7 bits a byte, the lowest first. An amount is the number 32 * digits + power of ten; times are picoseconds.
// A rank is the number 0 for none, 2 * rank + 2, or 4 * distance + 1 above the own rank and + 3 below it.

class HistoryReader {
    constructor(bytes) {
        this.bytes = bytes;
        this.at = 0;
        this.names = data.timeline.history.parts;
    }

    number() {
        let value = 0;
        for (let scale = 1, byte = 128; byte >= 128; scale *= 128) {
            byte = this.bytes[this.at++];
            value += byte % 128 * scale;
        }
        return value;
    }

    amount() {
        const code = this.number();
        return Math.floor(code / 32) * 10 ** (code % 32);
    }

    seconds() {
        return this.amount() / 1e12;
    }

    otherRank() {
        const code = this.number();
        return !code ? null : code % 2 ? this.rank + Math.floor(code / 4) * (code % 4 === 1 ? 1 : -1) : code / 2 - 1;
    }

    call(stretch, tick) {
        const site = this.number() - 1;
        if (site < 0)
            return null;
        const inMpi = stretch.parts.filter(part => part.name !== 'computation');
        const offset = stretch.isMixed ? this.number() * tick : null, seconds = stretch.isMixed ? this.seconds() : secondsIn(inMpi);
        const wait = stretch.isMixed ? {name: this.names[this.number()], seconds: this.seconds()} :
            largestFirst(inMpi.filter(part => isWait(part.name)))[0];
        return {site, seconds, start: stretch.isMixed ? stretch.start + offset : Math.max(stretch.start, stretch.end - seconds),
                wait: wait?.seconds ? wait : null, target: this.otherRank(), waitedFor: this.otherRank(), holder: this.otherRank()};
    }

    stretches() {
        const tick = this.seconds();
        let position = 0;
        return Array.from({length: this.number()}, () => {
            const start = (position += this.number()) * tick, end = (position += this.number()) * tick, code = this.number();
            const isMixed = code % 2 === 1;
            const parts = this.names.filter((_, i) => code >> (i + 1) & 1)
                .map(name => ({name, seconds: isMixed ? this.number() / 120 * (end - start) : this.seconds()}));
            const stretch = {start, end, isMixed, parts};
            stretch.call = this.call(stretch, tick);
            return stretch;
        });
    }

    peers() {
        return {count: this.number(), bytes: this.amount(), peerCount: this.number(),
                listed: Array.from({length: this.number()}, () => ({rank: this.otherRank(), count: this.number(), bytes: this.amount()}))};
    }

    readRanks(first) {
        const all = [];
        for (this.rank = first; this.at < this.bytes.length; this.rank++)
            all.push({stretches: this.stretches(), targets: this.peers(), origins: this.peers()});
        return all;
    }
}

// `read(response, first)` turns a chunk into an array by rank.
class Chunks {
    constructor(packed, read) {
        Object.assign(this, {packed, read, promised: new Map(), unpacked: new Map()});
    }

    // The rank's entry if it is unpacked. Otherwise it will soon be.
    peek(rank) {
        this.get(rank);
        return this.packed ? this.unpacked.get(Math.floor(rank / this.packed.ranks_per_chunk))?.[rank % this.packed.ranks_per_chunk] : null;
    }

    // A promise of the rank's entry, or of null if the page does not have it.
    async get(rank) {
        const size = this.packed?.ranks_per_chunk, index = Math.floor(rank / size), text = this.packed?.chunks[index];
        if (!text)
            return null;
        if (!this.promised.has(index))
            this.promised.set(index, this.read(page.unpack(text), index * size).then(all => this.unpacked.set(index, all)));
        await this.promised.get(index);
        return this.unpacked.get(index)[rank % size] ?? null;
    }
}

const histories = new Chunks(data.timeline?.history,
    async (response, first) => new HistoryReader(new Uint8Array(await response.arrayBuffer())).readRanks(first));

const totals = new Chunks(data.per_rank, async response => {
    const columns = await response.json(), at = (object, i) => Object.fromEntries(Object.entries(object).map(([name, column]) => [name, column[i]]));
    const {computation, software, transfer} = columns;
    return columns.host.map((host, i) =>
        ({host, waitedFor: columns.waited_for[i], time: at({computation, software, transfer}, i), waits: at(columns.waits, i)}));
});

function stretchAt(history, time) {
    const stretch = history.stretches[d3.bisector(each => each.end).right(history.stretches, time)];
    return stretch?.start <= time ? stretch : null;
}

// A lock is named by the rank whose memory it guards, which need not be the one that holds it.
function describeWait({wait, waitedFor, holder}) {
    const whom = waitedFor === null ? '' : wait.name === 'lock_contention' ? `, for the lock that guards rank ${waitedFor}'s memory` :
        wait.name === 'queueing' ? `, on the way to or from rank ${waitedFor}` : `, for rank ${waitedFor}`;
    return [`${page.part(wait.name).label} takes ${page.time(wait.seconds, 4)} of it${whom}`,
            ...holder === null ? [] : [`The lock was last held by rank ${holder}`]];
}

// The lines about the call at that time, or about the longest one near it.
function describeCall(history, time) {
    const stretch = stretchAt(history, time), call = stretch?.call;
    if (!call || (!stretch.isMixed && time < call.start))
        return [];
    const isThere = !stretch.isMixed || (time >= call.start && time <= call.start + call.seconds);
    const target = call.target === null ? '' : `, with target rank ${call.target}`;
    return [`${isThere ? 'This call' : `The longest call in these ${page.time(stretch.end - stretch.start)}`}, ` +
            `${siteLabel(call.site)}, takes ${page.time(call.seconds, 4)}${target}`, ...call.wait ? describeWait(call) : []];
}
