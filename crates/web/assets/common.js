// What every page shares. Forms work without it; with it, a refusal keeps what was typed.

export const $ = (selector, within = document) => within.querySelector(selector);

export function announce(text) {
  $('#announcer').textContent = text;
}

const token = (page = document) => $('meta[name=csrf]', page)?.content ?? '';
const parse = (html) => new DOMParser().parseFromString(html, 'text/html');

// Marked as a script's, so that an error comes as JSON and a redirect is not followed.
export async function call(url, options = {}) {
  const send = () => fetch(url, { ...options, headers: { ...options.headers, 'x-csrf': token() } });
  const response = await send();
  if (response.status !== 403 || (await response.clone().json()).code !== 'stale_form') return response;
  // The person has signed in again in another tab.
  $('meta[name=csrf]').content = token(parse(await (await fetch(location.href)).text()));
  return send();
}

export async function succeeded(response) {
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw new Error(problem.error);
}

export function explain(element, error) {
  const text = error instanceof TypeError ? 'the server cannot be reached' : error.message;
  const pieces = `${text[0].toUpperCase()}${text.slice(1)}.`.split('`');
  const code = (piece) => Object.assign(document.createElement('code'), { textContent: piece });
  element.replaceChildren(...pieces.map((piece, place) => (place % 2 ? code(piece) : piece)));
  element.hidden = false;
}

function complain(form, error) {
  const alert = Object.assign(document.createElement('p'), { className: 'note bad complaint', role: 'alert' });
  explain(alert, error);
  form.append(alert);
}

const dropComplaints = () => document.querySelectorAll('.complaint').forEach((alert) => alert.remove());

// Replaces parts of this page by those of another, and keeps the focus where it was.
async function refresh(url, ids, signal) {
  const page = parse(await (await succeeded(await call(url, { signal }))).text());
  const focused = document.activeElement.id;
  for (const id of ids) {
    const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (!old.isEqualNode(fresh)) old.replaceWith(fresh);
  }
  if (focused) document.getElementById(focused)?.focus();
}

document.addEventListener('submit', async (event) => {
  const { target: form, submitter } = event;
  if (form.method !== 'post' || 'plain' in form.dataset) return;
  event.preventDefault();
  const question = submitter?.dataset.confirm ?? form.dataset.confirm;
  if (form.ariaBusy === 'true' || (question && !confirm(question))) return;
  dropComplaints();
  form.ariaBusy = 'true';
  try {
    const body = new URLSearchParams(new FormData(form, submitter));
    const url = submitter?.getAttribute('formaction') ?? form.getAttribute('action');
    const next = (await succeeded(await call(url, { method: 'POST', body }))).headers.get('location');
    if (!form.dataset.refresh) return location.assign(next);
    await refresh(next, [form.dataset.refresh]);
    loadFragments();
  } catch (error) {
    complain(form, error);
  } finally {
    form.ariaBusy = null;
  }
});

document.addEventListener('click', async ({ target }) => {
  for (const menu of document.querySelectorAll('.menu[open]')) menu.open = menu.contains(target);
  const button = target.closest('[data-copy]');
  if (!button) return;
  const text = button.previousElementSibling;
  // Without HTTPS there is no clipboard, and the selection is what is left.
  getSelection().selectAllChildren(text);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(text.textContent);
  announce('Copied');
  $('use', button).setAttribute('href', '#i-check');
  setTimeout(() => $('use', button).setAttribute('href', '#i-copy'), 1500);
});

document.addEventListener('keydown', (event) => {
  const menu = $('.menu[open]');
  if (event.key === 'Escape' && menu) {
    menu.open = false;
    $('summary', menu).focus();
  } else if (event.key === '/' && !event.target.matches('input, textarea, select') && $('[type=search]')) {
    event.preventDefault();
    $('[type=search]').select();
    $('[type=search]').focus();
  }
});
