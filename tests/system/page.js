// Uses the page of `reported queue` on 5 ranks as a reader would. Four ranks take turns of 104 us: grant 1, put 2,
// sleep 100 and release 1. The last is done at 418 us.
'use strict';
(() => {
    const verdicts = document.body.appendChild(document.createElement('pre'));
    const check = (description, holds) => verdicts.append(`\n${holds ? 'pass' : 'fail'}: ${description}\n`);
    const all = selector => [...document.querySelectorAll(selector)];
    const textOf = selector => all(selector).map(element => element.textContent).join(' ');
    const ticks = selector => [...all(`${selector} .axis.x`).pop().querySelectorAll('text')].map(tick => +tick.textContent);
    const press = text => all('button').find(button => button.textContent === text).click();

    // `x` and `y` are fractions of the plot.
    function send(selector, type, x, y, more = {}) {
        const surface = all(`${selector} .surface`).pop(), box = surface.getBoundingClientRect();
        surface.dispatchEvent(new (type === 'wheel' ? WheelEvent : MouseEvent)(type, {bubbles: true, cancelable: true,
            view: window, clientX: box.left + x * box.width, clientY: box.top + y * box.height, ...more}));
    }
    function tip(selector, x, y) {
        send(selector, 'mousemove', x, y);
        return textOf('.tip');
    }
    // How many rows are drawn in the color of lock contention there.
    function waiting(x) {
        const canvas = all('#timeline canvas').pop(), context = canvas.getContext('2d');
        const swatch = all('#timeline .legend > span').find(entry => entry.textContent === 'Lock contention').firstChild;
        return [0, 1, 2, 3, 4].map(row => context.getImageData(x * canvas.width, (row + 0.4) * canvas.height / 5, 1, 1).data)
            .filter(([r, g, b]) => swatch.style.background === `rgb(${r}, ${g}, ${b})`).length;
    }
    const rows = x => [1, 2, 3, 4].map(row => tip('#timeline', x, (row + 0.4) / 5)).join('\n');

    check('the page leads with the predicted time', textOf('h1') === 'Predicted time: 418 µs');
    check('a hostile name stays text', !document.querySelector('img') && document.title.startsWith('./reported') &&
        textOf('#sites td').includes('\x3c/script><img src=x onerror="document.title=1">\x3c!--\x3cscript> &amp;'));
    check('3, 2, 1 and 0 ranks wait in the four turns', `${[0.12, 0.37, 0.62, 0.87].map(waiting)}` === '3,2,1,0');
    check('the lock queue has 3, 2, 1 and 0 ranks in the four turns', [3, 2, 1, 0].every((length, turn) =>
        tip('#locks', 0.12 + turn / 4, 0.5).endsWith(`In the longest queue: ${length}`)));
    check('pointing at a wait shows its call and line', /Lock contention: 100 %\n.* MPI_Win_lock at reported.c:\d+/.test(rows(0.12)));
    check('pointing at the holder shows its epoch', /Computation: 100 %\nEpoch: Lock/.test(rows(0.12)));
    check('the heat map has the puts', tip('#traffic', 0.1, 0.5) === 'From rank 2 to rank 0\n1 operation, 16 B' &&
        tip('#traffic', 0.5, 0.1) === '');
    check('links and NICs are listed', textOf('#network td').includes('node-0'));

    send('#timeline', 'wheel', 0, 0.5, {deltaY: -1000});
    check('a plain wheel does not zoom', ticks('#timeline').pop() === 400);
    // d3 doubles the scale for each 500, which leaves the first 104.5 us.
    send('#timeline', 'wheel', 0, 0.5, {deltaY: -1000, ctrlKey: true});
    check('Ctrl and the wheel zoom in on the first turn', ticks('#timeline').pop() === 100 && waiting(0.87) === 3);
    check('the plot of the lock queue follows the zoom of the timeline', ticks('#locks').pop() === 100);
    send('#timeline', 'mousedown', 0.9, 0.5);
    send('#timeline', 'mousemove', 0.4, 0.5);
    send('#timeline', 'mouseup', 0.4, 0.5);
    check('a drag moves the timeline on by half a turn', ticks('#timeline').pop() === 150 && waiting(0.87) === 2);

    // d3 swallows the click that follows a drag, until the next turn of the event loop.
    document.body.click();
    press('Whole run');
    check('a button shows the whole run again', ticks('#timeline').pop() === 400 && waiting(0.87) === 0);
    press('Zoom in');
    check('a button zooms in on the middle of the run', ticks('#timeline')[0] === 160 && ticks('#timeline').pop() === 260);

    const menu = document.querySelector('#timeline select');
    menu.selectedIndex = 1;
    menu.dispatchEvent(new Event('change'));
    check('the timeline can show epochs', textOf('#timeline .legend') === 'Lock');
    all('#sites th').find(heading => heading.textContent === 'Data').click();
    check('a heading sorts its table', document.querySelector('#sites td').textContent === 'MPI_Put');
    verdicts.append('done: all of the script ran\n');
})();
