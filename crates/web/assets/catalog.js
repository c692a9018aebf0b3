// Filters that apply as they are typed, parts that load later, and the choice of an install line.

const PAUSE_MILLIS = 120;

for (const form of document.querySelectorAll('[data-live]')) {
  let timer, running;
  const apply = async () => {
    running?.abort();
    if (!form.checkValidity()) return;
    const { signal } = (running = new AbortController());
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const url = `${location.pathname}${query.size ? '?' : ''}${query}`;
    dropComplaints();
    try {
      await refresh(url, [form.dataset.live], signal);
      history.replaceState(null, '', url);
      announce($('[data-announce]')?.textContent ?? 'Updated');
    } catch (error) {
      if (!signal.aborted) complain(form, error);
    }
  };
  form.addEventListener('input', () => {
    clearTimeout(timer);
    timer = setTimeout(apply, PAUSE_MILLIS);
  });
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    apply();
  });
}

function loadFragments() {
  document.querySelectorAll('[data-load]').forEach(async (element) => {
    try {
      element.innerHTML = await (await succeeded(await call(element.dataset.load))).text();
    } catch (error) {
      explain(element, error);
    }
  });
}
loadFragments();

$('[data-ways]')?.addEventListener('change', ({ target }) => {
  $('.copy pre', target.parentElement).textContent = target.value;
  $('[data-way-note]').textContent = target.selectedOptions[0].dataset.note ?? '';
});
