// Drives one headless Chromium through its DevTools protocol, over a pair of pipes.
'use strict';
const {spawn} = require('child_process');
const {pathToFileURL} = require('url');

// These are defined in every page, for the functions that a test sends there.
const HELPERS = `
    window.all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
    window.texts = (selector, parent) => all(selector, parent).map(element => element.textContent);
    window.named = (selector, text) => all(selector).find(element => element.textContent.trim() === text);
    window.rowsOf = selector => all(selector + ' tbody tr').map(row => texts('td', row).join('|'));`;

class Browser {
    constructor() {
        // Containers lack what the sandbox needs. The pages are our own, and no host name resolves.
        this.child = spawn('chromium', ['--headless', '--no-sandbox', '--disable-gpu', '--disable-background-networking', '--no-first-run',
            '--host-resolver-rules=MAP * ~NOTFOUND', `--user-data-dir=${process.cwd()}/profile`, '--remote-debugging-pipe'],
        {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'], env: {...process.env, HOME: process.cwd()}});
        Object.assign(this, {sent: 0, waiting: new Map(), faults: []});
        let pending = '';
        this.child.stdio[4].setEncoding('utf8').on('data', text => {
            const messages = (pending + text).split('\0');
            pending = messages.pop();
            messages.forEach(message => this.receive(JSON.parse(message)));
        });
    }

    receive({id, method, params, result, error}) {
        if (method === 'Runtime.exceptionThrown')
            this.faults.push(params.exceptionDetails.exception?.description ?? params.exceptionDetails.text);
        if (method === 'Log.entryAdded' && params.entry.level === 'error')
            this.faults.push(params.entry.text);
        this.waiting.get(id ?? method)?.(error ? Promise.reject(new Error(error.message)) : result);
        this.waiting.delete(id ?? method);
    }

    // A promise of the answer with that number, or of the next event with that name.
    expect(key) {
        return new Promise(resolve => this.waiting.set(key, resolve));
    }

    send(method, params = {}) {
        this.child.stdio[3].write(`${JSON.stringify({id: ++this.sent, method, params, sessionId: this.sessionId})}\0`);
        return this.expect(this.sent);
    }

    static async start() {
        const browser = new Browser(), {targetId} = await browser.send('Target.createTarget', {url: 'about:blank'});
        browser.sessionId = (await browser.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
        for (const domain of ['Page', 'Runtime', 'Log'])
            await browser.send(`${domain}.enable`);
        await browser.send('Page.addScriptToEvaluateOnNewDocument', {source: HELPERS});
        return browser;
    }

    close() {
        this.sessionId = undefined;
        this.send('Browser.close');
    }

    // Calls the function in the page.
    async run(action, ...values) {
        const {result, exceptionDetails} = await this.send('Runtime.evaluate',
            {expression: `(${action})(...${JSON.stringify(values)})`, awaitPromise: true, returnByValue: true});
        if (exceptionDetails)
            throw new Error(exceptionDetails.exception.description);
        return result.value;
    }

    // Whether the function comes to give something true. The limit only ends a failure.
    async sees(condition, ...values) {
        for (const limit = Date.now() + 15000; Date.now() < limit; await new Promise(resolve => setTimeout(resolve, 40)))
            if (await this.run(condition, ...values))
                return true;
        return false;
    }

    // Until what a change has set off is drawn.
    settle() {
        return this.run(async () => {
            for (let turn = 0; turn < 2; turn++)
                await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
        });
    }

    async resize(width, height = 900) {
        await this.send('Emulation.setDeviceMetricsOverride', {width, height, deviceScaleFactor: 1, mobile: false});
        await this.settle();
    }

    async emulate(media, scheme) {
        await this.send('Emulation.setEmulatedMedia', {media, features: [{name: 'prefers-color-scheme', value: scheme}]});
        await this.settle();
    }

    async open(path, fragment = '') {
        const loaded = this.expect('Page.loadEventFired');
        await this.send('Page.navigate', {url: pathToFileURL(path).href + fragment});
        await loaded;
        await this.settle();
    }

    // `find` gives an element of the page, and `x` and `y` are fractions of it.
    async point(find, x = 0.5, y = 0.5) {
        const place = await this.run(`(x, y) => {
            const element = (${find})();
            element.scrollIntoView({block: 'center', inline: 'center'});
            const box = element.getBoundingClientRect();
            return {x: box.left + x * box.width, y: box.top + y * box.height};
        }`, x, y);
        await this.send('Input.dispatchMouseEvent', {type: 'mouseMoved', ...place});
        return place;
    }

    async click(find, x, y) {
        const place = await this.point(find, x, y);
        for (const type of ['mousePressed', 'mouseReleased'])
            await this.send('Input.dispatchMouseEvent', {type, ...place, button: 'left', clickCount: 1});
    }

    // Gives the element the focus, and presses each key.
    async press(find, ...keys) {
        const codes = {Enter: 13, Tab: 9, ArrowLeft: 37, ArrowRight: 39, ArrowDown: 40};
        await this.run(`() => { const element = (${find})(); element.focus(); element.select?.(); }`);
        for (const key of keys) {
            const text = key === 'Enter' ? '\r' : key.length === 1 ? key : '';
            await this.send('Input.dispatchKeyEvent', {type: 'keyDown', key, text, windowsVirtualKeyCode: codes[key]});
            await this.send('Input.dispatchKeyEvent', {type: 'keyUp', key, windowsVirtualKeyCode: codes[key]});
        }
    }

    // On A4, and without backgrounds, as a browser prints by default.
    async print() {
        return Buffer.from((await this.send('Page.printToPDF', {paperWidth: 8.27, paperHeight: 11.69})).data, 'base64');
    }
}

module.exports = Browser;
