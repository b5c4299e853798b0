// Added to the page of sweep_page.sh, whose points take 40 or 4000 µs divided by 1, 2 or 8 ranks.
{
    const verdicts = [];
    const expect = (what, holds) => verdicts.push(`${holds ? 'pass' : 'fail'}: ${what}`);
    const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
    const texts = (selector, parent) => all(selector, parent).map(element => element.textContent).join('|');
    const middles = plot => all('.mark > :first-child', plot).map(mark => mark.getBoundingClientRect())
        .map(box => box.top + box.height / 2);
    const choose = (select, index) => {
        select.selectedIndex = index;
        select.dispatchEvent(new Event('change'));
    };

    expect('the page of a sweep has three plots', texts('h3') === 'Simulated time (log scale)|Speed-up|Efficiency');
    const [one, two, eight] = middles(all('svg')[0]);
    expect('on the log scale, a quarter lies twice as far down as a half', two > one && Math.abs((eight - two) / (two - one) - 2) < 0.05);
    expect('the table on the page has the numbers of a point', texts('tbody tr:last-child td').startsWith('4000|plain|8|500 µs|8|100 %|0|'));
    expect('varied values stay text in the legend', texts('.legend').includes('word = <\/script><img src=x>') && !all('img').length);
    all('.mark')[1].dispatchEvent(new MouseEvent('mousemove'));
    expect('a point tells its values', /np = 2\nSimulated time: 20 µs\nSpeed-up: 2\n/.test(texts('.tip')));

    const [across, panels] = all('select');
    choose(across, 0);
    expect('another key can be chosen for the x axis', texts('.legend > span') === 'np = 1|np = 2|np = 8');
    choose(panels, 2);
    expect('plots can be separated by a key', all('svg').length === 9 && all('.mark').length === 18);
    document.body.appendChild(document.createElement('pre')).textContent = `\n${verdicts.join('\n')}\ndone: all was tried\n`;
}
