// The editor holds a person's work. The server reads it, and keeps every byte that was not touched.

// With this module's own query, so that it is the instance that the page has loaded.
const { $, announce, call, explain, succeeded } = await import(`./app.js${new URL(import.meta.url).search}`);

const RECIPE = 'SKILL.md';
const PAUSE_MILLIS = 350;
// The registry leaves these out too, and they can be huge.
const NEVER_SENT = /(^|\/)(\.git|node_modules)(\/|$)/;
const [editor, area, problem, conflict] = ['#editor', '#text', '#problem', '#conflict'].map((id) => $(id));
const button = (intent) => $(`[data-intent=${intent}]`);

let work = JSON.parse(editor.dataset.work);
let current, timer, checking, merged;
let [isSaved, isSaving] = [true, false];

const post = (route, body, signal) =>
  call(`${editor.dataset.routes}/${route}`, { method: 'POST', body: JSON.stringify(body), signal });

async function attempt(step) {
  problem.hidden = true;
  try {
    await step();
  } catch (error) {
    explain(problem, error);
  }
}

async function bytesOf(file) {
  if (file.data != null) return Uint8Array.from(atob(file.data), (letter) => letter.charCodeAt(0));
  const path = file.path.split('/').map(encodeURIComponent).join('/');
  return (await succeeded(await call(`${work.basis.url}/raw/${path}?version=${work.basis.version}`))).arrayBuffer();
}

// Null for what is not text.
async function textOf(file) {
  if (file.text != null) return file.text;
  const bytes = await bytesOf(file);
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return text.includes('\0') ? null : text;
  } catch {
    return null;
  }
}

async function open(file = work.files.find(({ path }) => path === RECIPE) ?? work.files[0]) {
  current = file;
  Object.assign(area, { readOnly: true, value: '', placeholder: '' });
  $('#current').textContent = file.path;
  listFiles();
  const text = await textOf(file);
  if (current !== file) return;
  const placeholder = text === null ? 'This file is not text. It is kept as it is.' : '';
  Object.assign(area, { readOnly: text === null, value: text ?? '', placeholder });
  area.setSelectionRange(0, 0);
  check();
}

function listFiles() {
  const files = work.files.toSorted((a, b) => (b.path === RECIPE) - (a.path === RECIPE));
  const rows = files.map((file) => {
    const row = $('#file').content.cloneNode(true);
    $('span', row).textContent = file.path;
    $('.open', row).ariaCurrent = file === current;
    $('.open', row).onclick = () => attempt(() => open(file)).then(() => area.focus());
    Object.assign($('.remove', row), { hidden: file.path === RECIPE, ariaLabel: `Remove ${file.path}` });
    $('.remove', row).onclick = () => {
      if (!confirm(`Remove ${file.path}?`)) return;
      work.files = work.files.filter((other) => other !== file);
      changed();
      attempt(() => open(file === current ? undefined : current)).then(() => area.focus());
    };
    return row;
  });
  $('#files').replaceChildren(...rows);
}

function changed() {
  [isSaved, merged] = [false, null];
  clearTimeout(timer);
  timer = setTimeout(check, PAUSE_MILLIS);
}

async function check() {
  checking?.abort();
  const { signal } = (checking = new AbortController());
  try {
    const answer = await (await succeeded(await post('check', { ...work, current: current.path }, signal))).json();
    if (answer.preview !== null) $('#preview').innerHTML = answer.preview;
    $('#checks').innerHTML = answer.checks;
    button('publish').hidden = answer.needs_approval;
    button('propose').classList.toggle('primary', answer.needs_approval);
  } catch (error) {
    if (!signal.aborted) explain($('#checks'), error);
  }
}

async function save(intent) {
  if (isSaving) return;
  // What was typed from here on would be in no version.
  const wasReadOnly = area.readOnly;
  isSaving = area.readOnly = true;
  try {
    const response = await post('save', { ...work, intent });
    const overtaken = response.status === 409 && (await response.clone().json());
    if (overtaken?.merged) return showConflict(overtaken);
    const next = (await succeeded(response)).headers.get('location');
    isSaved = true;
    location.assign(next);
  } finally {
    [isSaving, area.readOnly] = [false, wasReadOnly];
  }
}

function showConflict(overtaken) {
  merged = overtaken.merged;
  Object.assign(conflict, { innerHTML: overtaken.conflict, hidden: false }).focus();
  $('[data-merge]').onclick = () => attempt(merge);
}

async function merge() {
  // After further typing, the merge is made again. That save is refused as the first was.
  if (!merged) await save('draft');
  if (!merged) return;
  const path = current.path;
  [work, conflict.hidden] = [merged, true];
  $('#scope')?.setAttribute('disabled', '');
  changed();
  await open(work.files.find((file) => file.path === path));
  area.focus();
  announce('Their change is merged. Check the text, then save again.');
}

const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: () => reject(reader.error) });
    reader.onload = () => resolve(reader.result.split(',').pop());
    reader.readAsDataURL(file);
  });

// `picked` holds pairs of a path and a file. A skill's folder or archive replaces the work; other files join it.
async function take(name, picked) {
  const wanted = picked.filter(([path]) => !NEVER_SENT.test(path));
  if (!wanted.length) return;
  const is_archive = wanted.length === 1 && /^[^/]*\.(zip|skill|tgz|tar\.gz)$/i.test(wanted[0][0]);
  const isWhole = is_archive || wanted.some(([path]) => /\/SKILL\.md$/i.test(path));
  const kept = work.files.filter((file) => !isWhole && !wanted.some(([path]) => path === file.path));
  if (!isSaved && kept.length < work.files.length && !confirm('Replace your unsaved work with these files?')) return;
  let files = await Promise.all(wanted.map(async ([path, file]) => ({ path, data: await base64(file) })));
  if (isWhole) files = await (await succeeded(await post('unpack', { name, is_archive, files }))).json();
  // A browser cannot see a folder's exec bits, so each file keeps the one that it had.
  const executable = new Set(work.files.filter((file) => file.executable).map((file) => file.path));
  work.files = [...kept, ...(is_archive ? files : files.map((file) => ({ ...file, executable: executable.has(file.path) })))];
  changed();
  await open();
}

async function walk(entry) {
  const path = entry.fullPath.slice(1);
  if (NEVER_SENT.test(path)) return [];
  if (entry.isFile) return [[path, await new Promise((resolve, reject) => entry.file(resolve, reject))]];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    found.push(...(await Promise.all(batch.map(walk))).flat());
  }
  return found;
}

area.addEventListener('input', () => {
  current.text = area.value;
  changed();
});
$('#scope')?.addEventListener('change', ({ target }) => {
  // A conflict was with a namesake in the other scope.
  [work.scope, merged, conflict.hidden] = [target.value, null, true];
  check();
});
$('#add').addEventListener('submit', (event) => {
  event.preventDefault();
  const path = event.target.elements.path.value.trim();
  if (!work.files.some((file) => file.path === path)) work.files.push({ path, text: '' });
  event.target.reset();
  changed();
  attempt(() => open(work.files.find((file) => file.path === path))).then(() => area.focus());
});
for (const intent of ['draft', 'propose', 'publish']) button(intent).onclick = () => attempt(() => save(intent));
for (const picker of document.querySelectorAll('[data-pick]')) {
  const input = document.getElementById(picker.dataset.pick);
  picker.onclick = () => input.click();
  input.onchange = async () => {
    const picked = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
    await attempt(() => take(picked[0]?.[0].split('/')[0], picked));
    input.value = '';
  };
}
for (const type of ['dragover', 'dragleave', 'drop']) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    editor.classList.toggle('dropping', type === 'dragover');
    if (type !== 'drop') return;
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    attempt(async () => take(entries[0]?.name, (await Promise.all(entries.map(walk))).flat()));
  });
}
addEventListener('beforeunload', (event) => isSaved || event.preventDefault());

if ($('#scope')) work.scope = $('#scope').value;
attempt(open);
