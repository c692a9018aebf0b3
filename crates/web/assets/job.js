// A job's page follows its log and its state until it ends.

const MAX_LOG_CHARS = 1_000_000;
const POLL_MILLIS = 2000;
const COLOURS = /\x1b\[[0-9;]*[A-Za-z]/g;
const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MILLIS));
const hasEnded = () => $('#job').dataset.final === 'true';

async function followLog(log) {
  const decoder = new TextDecoder();
  let [offset, text, frame] = [0, '', 0];
  const show = () => {
    const isAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 8;
    const cut = text.length === MAX_LOG_CHARS ? '[The start is left out; Raw has all of it.]\n' : '';
    log.textContent = cut + text.replace(COLOURS, '');
    if (isAtEnd) log.scrollTop = log.scrollHeight;
    frame = 0;
  };
  for (;;) {
    // A stream may break at any time, so one more is read once the job is known to have ended.
    const isLast = hasEnded();
    try {
      const response = await call(`${log.dataset.source}?follow=true&offset=${offset}`);
      if (response.status >= 400 && response.status < 500) {
        return await succeeded(response).catch((error) => explain(log, error));
      }
      const reader = (await succeeded(response)).body.getReader();
      for (let piece; !(piece = await reader.read()).done; ) {
        offset += piece.value.length;
        text = (text + decoder.decode(piece.value, { stream: true })).slice(-MAX_LOG_CHARS);
        frame ||= requestAnimationFrame(show);
      }
      if (isLast) return;
    } catch {
      // It goes on from where it was.
    }
    await pause();
  }
}

async function followState() {
  while (!hasEnded()) {
    await pause();
    if (!document.hidden) await refresh(location.href, ['job', 'facts']).catch(() => {});
  }
}

if ($('#log')) {
  followLog($('#log'));
  followState();
}
