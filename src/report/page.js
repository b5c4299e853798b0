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
    bandwidth: rate => page.withUnit(rate, ['B/s', 'kB/s', 'MB/s', 'GB/s', 'TB/s', 'PB/s'].map((name, i) => [name, 1000 ** i])),
    count: count => count.toLocaleString('en-US'),
    counted: (count, noun) => `${page.count(count)} ${noun}${count === 1 ? '' : 's'}`,
    percent: share => share > 0 && share < 0.0005 ? '<0.1 %' : `${(100 * share).toFixed(share && share < 0.0995 ? 1 : 0)} %`,
    signed: (value, format) => `${value > 0 ? '+' : value < 0 ? '−' : ''}${format(Math.abs(value))}`,

    // Work is grey and blue, and waits have the other colors. `dark` is for a color that would not suit the dark theme.
    parts: {
        computation: {label: 'Computation', color: '#c9ced6', dark: '#4b5462', meaning: 'Outside MPI, sleeps included'},
        software: {label: 'MPI software', color: '#1f4e8c', dark: '#3670d0', meaning: 'CPU time inside the library'},
        transfer: {label: 'Transfer', color: '#6cb4e4', meaning: 'What the messages would take anyway'},
        lock_contention: {label: 'Lock contention', color: '#c9281c', dark: '#e0463a', meaning: 'Another rank holds the lock'},
        progress: {label: 'Wait for progress', color: '#f08a24', meaning: 'The target must call MPI to serve the request'},
        target_busy: {label: 'Busy target', color: '#8c510a', dark: '#a8661a', meaning: 'The target is serving earlier requests'},
        fence: {label: 'Wait at fence', color: '#d6559f', meaning: 'Another rank has not reached the fence'},
        late_post: {label: 'Late post', color: '#e6b800', meaning: 'The target has not called MPI_Win_post'},
        late_complete: {label: 'Late complete', color: '#a23b72', meaning: 'The origin has not called MPI_Win_complete'},
        window_create: {label: 'Wait at window create', color: '#8a9a2b', dark: '#a9ba3c', meaning: 'Another rank has not come to create it'},
        window_free: {label: 'Wait at window free', color: '#556b1f', dark: '#64802a', meaning: 'Another rank has not come to free it'},
        late_sender: {label: 'Late sender', color: '#f4978e', meaning: 'The message has not been sent'},
        late_receiver: {label: 'Late receiver', color: '#b5654d', meaning: 'The receiver is not ready for the message'},
        collective: {label: 'Wait at collective', color: '#a58ad6', meaning: 'Another rank has not reached the collective'},
        queueing: {label: 'Network queueing', color: '#149e8a', meaning: 'Messages wait behind others at a NIC or link'},
        memory_contention: {label: 'Memory contention', color: '#5b6770', dark: '#a7b4bd', meaning: 'Other ranks use the cache line or the memory'},
        storage: {label: 'Storage', color: '#5e3c99', dark: '#7a54c0', meaning: 'The file system is serving an MPI-IO call'},
        polling: {label: 'Polling', color: '#d9b38c', meaning: 'Repeated calls that find nothing'},
        finalize: {label: 'Wait at finalize', color: '#efe3c2', dark: '#80775c', meaning: 'This rank is done, and others are not'},
    },
    // A later release may have saved parts that this one does not know.
    part: name => ({name, ...Object.hasOwn(page.parts, name) ? page.parts[name] : {label: name, color: '#888888', meaning: ''}}),

    // Plots depend on the width and the theme. These are called when either changes, and around printing.
    painters: [],
    isPrinting: false,
    repaint: () => page.painters.forEach(paint => paint()),
    keepPainted(paint) {
        page.painters.push(paint);
        paint();
    },
    // The paper's width is not known when a page is told that it will be printed.
    widthOf: parent => page.isPrinting ? 700 : Math.max(260, Math.floor(parent.node().getBoundingClientRect().width)),
    isDark: () => !page.isPrinting && document.documentElement.dataset.theme === 'dark',
    color: style => page.isDark() && style.dark || style.color,
    // Gives each element the background of its datum, which follows the theme by itself.
    paint: selection => selection.classed('painted', true).style('background', style => style.color)
        .style('--dark', style => style.dark ?? style.color),
    swatch: (parent, style) => parent.append('span').attr('class', 'swatch').datum(style).call(page.paint),

    section(title, note, parent = page.main) {
        const section = parent.append('section');
        section.append('h2').text(title);
        if (note)
            page.note(section, note);
        return section;
    },
    note: (parent, text) => parent.append('p').attr('class', 'note').text(text),
    // How to use the page, which paper has no need of.
    hint: (parent, text) => page.note(parent, text).classed('hint', true),

    controls: parent => parent.append('p').attr('class', 'controls'),
    button: (parent, text, action) => parent.append('button').text(text).on('click', action),
    // `choose` gets the index of the choice.
    menu(parent, title, choices, choose, chosen = 0) {
        const select = parent.append('label').text(`${title} `).append('select');
        select.selectAll('option').data(choices).enter().append('option').text(choice => choice);
        return select.property('selectedIndex', chosen).on('change', function () { choose(this.selectedIndex); });
    },
    checkbox(parent, title, isChecked, change) {
        const label = parent.append('label');
        label.append('input').attr('type', 'checkbox').property('checked', isChecked).on('change', function () { change(this.checked); });
        label.append('span').text(` ${title}`);
    },

    // `change` gets the text in lower case.
    filter: (parent, change) => parent.append('input').attr({type: 'search', placeholder: 'Filter by name', 'aria-label': 'Filter by name'})
        .on('input', function () { change(this.value.trim().toLowerCase()); }),

    // items: {label, color, dark}
    legend(parent, items) {
        const entries = parent.append('div').attr('class', 'legend').selectAll('span').data(items).enter().append('span');
        entries.filter(item => item.color).append('span').attr('class', 'swatch').call(page.paint);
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
            const tip = d3.select('body').append('div').attr('class', 'tip').style({left: 0, top: 0}).text(lines.join('\n'));
            const {width, height} = tip.node().getBoundingClientRect();
            const beside = (at, size, room) => `${Math.max(0, at + 14 + size < room ? at + 14 : at - 14 - size)}px`;
            tip.style('left', beside(d3.event.clientX, width, innerWidth - 20))
                .style('top', beside(d3.event.clientY, height, innerHeight));
        });
    },

    decode(base64) {
        const text = atob(base64), bytes = new Uint8Array(text.length);
        for (let i = 0; i < text.length; i++)
            bytes[i] = text.charCodeAt(i);
        return bytes;
    },
    // A Response with the bytes that page_pack has deflated.
    unpack: base64 => new Response(new Response(page.decode(base64)).body.pipeThrough(new DecompressionStream('deflate'))),
};

// The theme is the system's until the reader chooses.
{
    const system = matchMedia('screen and (prefers-color-scheme: dark)');
    let chosen = null, width = parseFloat(page.main.style('width'));
    const apply = () => {
        if (page.isPrinting)
            return;
        document.documentElement.dataset.theme = chosen ?? system.matches ? 'dark' : 'light';
        button.text(page.isDark() ? 'Light theme' : 'Dark theme');
        page.repaint();
    };
    const button = page.button(page.main, '', () => {
        chosen = !page.isDark();
        apply();
    }).attr('class', 'theme');
    apply();
    system.addEventListener('change', apply);
    addEventListener('beforeprint', () => {
        page.isPrinting = true;
        page.repaint();
    });
    addEventListener('afterprint', () => {
        page.isPrinting = false;
        apply();
    });
    // A scroll bar that comes or goes changes the width too. To draw inside the observer would resize what it observes.
    new ResizeObserver(([{contentRect}]) => {
        if (contentRect.width !== width)
            setTimeout(page.repaint);
        width = contentRect.width;
    }).observe(page.main.node());
}
