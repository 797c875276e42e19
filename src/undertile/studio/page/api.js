// Talking to the server, and what it last said about the folder and the model.

const POLL_IDLE = 700;
const POLL_BUSY = 150;

export const studio = { state: null, fault: null };
const listeners = [];

export async function ask(action, request = {}) {
  const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(request) };
  const response = await fetch(`api/${action}`, options).catch(() => {
    throw new Error("the studio has stopped. Start it again with “undertile studio”, and this page will carry on");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { gone: response.status === 410 });
  return response.json();
}

/** A job that never runs twice at once. Calls made meanwhile become one more run, which they all wait for. */
export function coalesced(job) {
  let running = Promise.resolve();
  let waiting = null;
  const run = () => {
    waiting = null;
    return job();
  };
  return () => (waiting ??= running = running.then(run, run));
}

/** Gives a function that runs jobs one after another, in the order in which they were asked for. */
export function queue() {
  let last = Promise.resolve();
  return (job) => (last = last.then(job, job));
}

const inTurn = queue();

/** Ask for a change to game.toml, and wait until the page knows of it. */
export const editGame = (action, request) => inTurn(() => ask(action, request).finally(refresh));

export const onState = (listener) => listeners.push(listener);

export const refresh = coalesced(async () => {
  const before = JSON.stringify(studio);
  try {
    Object.assign(studio, { state: await ask("state"), fault: null });
  } catch (error) {
    studio.fault = error.message;
  }
  if (JSON.stringify(studio) !== before) listeners.forEach((listener) => listener());
});

export async function watch() {
  await refresh().finally(() => setTimeout(watch, studio.state?.progress ? POLL_BUSY : POLL_IDLE));
}

/** A function that says whether its arguments differ from those of its last call. */
export function changeDetector() {
  let last;
  return (...values) => last !== (last = JSON.stringify(values));
}

/** Settings that outlive a reload of this tab. */
export function remembered(name, usual) {
  const key = `${name} ${studio.state.folder.path}`;
  const value = { ...usual, ...JSON.parse(sessionStorage.getItem(key)) };
  addEventListener("pagehide", () => sessionStorage.setItem(key, JSON.stringify(value)));
  return value;
}
