// What people do in a browser. `browser.rs` sets each walk up, and checks what it stored.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { follow, given, inspect, person, press, run, sees, tabTo, visitor } from './driver.mjs';

const TIDES = '/projects/lab/skills/tides';
const JOB = `/projects/lab/jobs/${given.job}`;
const area = (page) => page.locator('#text:read-write');
const retype = async (page, old, text) => area(page).fill((await area(page).inputValue()).replace(old, text));

await run({
  async write() {
    const author = await person('author', '/projects/lab');
    await follow(author, 'New skill');
    await area(author).fill('---\nname: winds\ndescription: Forecasts wind.\n---\n\n# Gusts\n');
    await sees(author, 'Gusts', '#preview');
    await author.getByLabel('Path of a new file').fill('kernel.py');
    await press(author, 'Add file');
    await area(author).fill('def gust(:\n');
    await sees(author, 'does not compile', '#checks');
    await area(author).fill('def gust():\n    return 7\n');
    await sees(author, 'An administrator must approve it', '#checks');
    assert(await author.getByRole('button', { name: 'Publish' }).isHidden());
    await press(author, 'Propose');
    await sees(author, 'Version 1 waits for an administrator');
    assert.equal(await author.getByRole('button', { name: 'Approve' }).count(), 0);

    const admin = await person('admin', '/review');
    await follow(admin, 'Publish winds v1');
    await sees(admin, 'return 7', '.diff');
    await admin.getByLabel('Comment').fill('Is it always 7?');
    await press(admin, 'Only comment');
    await sees(admin, 'Your comment was added');
    await sees(admin, 'Is it always 7?', '.proposal');
    await press(admin, 'Approve');
    await sees(admin, 'Approved: Publish winds v1');

    await follow(author, 'Catalog');
    await follow(author, 'tides');
    await follow(author, 'History');
    await sees(author, 'Wrong.', '.added');
    await press(author, 'Roll back: version 1');
    await sees(author, 'rolled back to version 1');
  },

  async collide() {
    const [first, second] = [await person('admin', `${TIDES}/edit`), await person('author', `${TIDES}/edit`)];
    await retype(first, 'High.', 'High at noon.');
    await retype(second, 'Low.', 'Low at six.');
    await press(first, 'Publish');
    await sees(first, 'Version 2 is live');
    await press(second, 'Publish');
    await sees(second, 'High at noon.', '#conflict .added');
    assert.match(await area(second).inputValue(), /High\.[^]*Low at six\./);
    await inspect(second);
    await retype(second, 'six.', 'six, or so.');
    await press(second, 'Merge their change into mine');
    await sees(second, 'High at noon.', '#preview');
    await press(second, 'Publish');
    await sees(second, 'Version 3 is live');
  },

  async drop() {
    const author = await person('admin', '/editor');
    const tools = await author.context().newCDPSession(author);
    await sees(author, 'My skill', '#preview');
    const drop = async (path) => {
      const data = { items: [], files: [resolve(path)], dragOperationsMask: 1 };
      for (const type of ['dragEnter', 'dragOver', 'drop']) {
        await tools.send('Input.dispatchDragEvent', { type, x: 600, y: 400, data });
      }
    };
    await drop('tides');
    await sees(author, 'From a folder.', '#preview');
    // A lone recipe takes no other file away.
    await area(author).fill('# Scrapped');
    await sees(author, 'Scrapped', '#preview');
    await drop('tides/SKILL.md');
    await sees(author, 'From a folder.', '#preview');
    await sees(author, 'data/table.png', '#files');
    await press(author, 'Publish');
    await sees(author, 'Version 1 is live');

    await author.goto('/editor');
    await sees(author, 'My skill', '#preview');
    await author.locator('#archive').setInputFiles('winds.zip');
    await sees(author, 'From a zip.', '#preview');
    await press(author, 'Publish');
    await sees(author, 'Version 1 is live');
  },

  // Follows every link, and sends every form that changes something.
  async view() {
    const viewer = await person('viewer', '/projects/lab');
    const [paths, forms] = [new Set(['/projects/lab']), new Map()];
    for (const path of paths) {
      const response = await viewer.request.get(path);
      assert.equal(response.status(), 200, path);
      if (!response.headers()['content-type'].startsWith('text/html')) continue;
      const found = await viewer.evaluate(([html, base]) => {
        const page = new DOMParser().parseFromString(html, 'text/html');
        const links = [...page.querySelectorAll('a')].map((link) => new URL(link.getAttribute('href'), base));
        const buttons = [...page.querySelectorAll('form[method=post]:not([data-plain]) button')];
        return {
          links: links.filter((link) => link.origin === location.origin).map((link) => link.pathname + link.search),
          forms: buttons.map((button) => {
            button.form.querySelectorAll('input[required]').forEach((input) => (input.value ||= 'x'));
            const action = button.getAttribute('formaction') ?? button.form.getAttribute('action');
            return [action.split('?')[0], Object.fromEntries(new FormData(button.form, button))];
          }),
        };
      }, [await response.text(), response.url()]);
      // The built-in skills are many, and alike in this.
      found.links.filter((link) => !/^\/builtin\/skills\/(?!example_stats)/.test(link)).forEach((link) => paths.add(link));
      found.forms.forEach(([action, form]) => forms.set(action, form));
    }
    for (const path of [`${TIDES}/history`, JOB, '/settings/members', '/review']) assert(paths.has(path), path);
    // A viewer writes personal skills, and no others.
    assert.deepEqual([...paths].filter((path) => path.includes('/edit')), ['/editor?scope=personal']);
    assert.deepEqual([...forms.keys()], ['/projects/lab/switch', '/settings/tokens/revoke', '/settings/tokens/create']);
    for (const [action, form] of [...forms].sort()) {
      assert.equal((await viewer.request.post(action, { form, maxRedirects: 0 })).status(), 303, action);
    }
  },

  async inspect() {
    const stranger = await visitor();
    await stranger.goto('/');
    await inspect(stranger);
    const admin = await person('admin', '/projects/lab');
    const settings = 'members tokens links mirrors providers webhooks quotas inventory audit'.split(' ');
    for (const path of [
      ...['', '/prompt', '/jobs', '/skills/none'].map((page) => `/projects/lab${page}`),
      ...['?version=1', '', '/files/kernel.py', '/history', '/edit'].map((page) => TIDES + page),
      ...['/review', `/review/${given.proposal}`, JOB],
      ...settings.map((section) => `/settings/${section}`),
    ]) {
      await admin.goto(path);
      await inspect(admin);
    }
  },

  async type() {
    const admin = await person('admin', '/projects/lab');
    const { keyboard } = admin;
    await keyboard.press('/');
    await keyboard.type('tides');
    await sees(admin, 'best first');
    await admin.waitForURL('/projects/lab?q=tides');
    await tabTo(admin, '[aria-label^="tides, enabled"]');
    await keyboard.press('Space');
    await admin.locator('[role=switch][aria-checked=false]:focus').waitFor();
    await sees(admin, 'off for you');
    await keyboard.press('Space');
    await admin.locator('[role=switch][aria-checked=true]:focus').waitFor();

    await admin.goto('/settings/tokens');
    await tabTo(admin, '[name=name]');
    await keyboard.type(' \n');
    await sees(admin, "A token's name is one line");
    await keyboard.type('helper\n');
    await sees(admin, /^sky_default_/);
    await admin.reload();
    assert.doesNotMatch(await admin.content(), /sky_default_/);

    await admin.goto(JOB);
    await tabTo(admin, '#job .primary');
    await keyboard.press('Enter');
    await sees(admin, 'The job may run');
    await admin.locator('#log', { hasText: 'early' }).waitFor();
    await sees(admin, 'running', '#job');
    await press(admin, 'Cancel');
    await sees(admin, 'cancelled', '#job');
    await admin.goto(`/projects/lab/jobs/${given.ended}`);
    const [download] = await Promise.all([admin.waitForEvent('download'), admin.locator('.tree a').click()]);
    assert.equal(readFileSync(await download.path(), 'utf8'), 'late\n');
  },
});
