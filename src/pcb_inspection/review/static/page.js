// What every tab needs: sending, messages, and keeping the content fresh.

const REFRESH_MS = 700;
const PATIENCE_MS = 5000;
let shown = "", toastTimer;

export function say(message) {
  const toast = Object.assign(document.querySelector("#toast"), { textContent: message, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), 12000);
}

/** The answer, or null after saying what went wrong. */
export async function post(url, body) {
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    const answer = await response.json();
    if (answer.message) say(answer.message);
    return response.ok ? answer : null;
  } catch {
    say("No answer came, so this may not have been stored.");
    return null;
  }
}

/** Put the main part of this address in place of the present one. */
export async function show(url) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.status === 401) location.href = "/login";
    if (!response.ok) throw new Error(response.statusText);
    const main = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
    if (main.outerHTML !== shown) {
      shown = main.outerHTML;
      document.querySelector("main").replaceWith(main);
    }
    document.querySelector("#offline").hidden = true;
  } catch {
    document.querySelector("#offline").hidden = false;
  }
}

async function keepFresh() {
  if (!document.querySelector("main[data-refresh]")) return;
  if (!document.hidden && !document.querySelector("main :is(a, button):active")) await show(location.href);
  setTimeout(keepFresh, REFRESH_MS);
}
keepFresh();

document.addEventListener("submit", async (event) => {
  const form = event.target, button = event.submitter;
  if (!form.dataset.post) return;
  event.preventDefault();
  const body = Object.fromEntries(new FormData(form, button));
  for (const input of form.querySelectorAll("[data-json]")) body[input.name] = JSON.parse(input.value);
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  button.disabled = true;
  const answer = await post(form.dataset.post, body);
  button.disabled = Boolean(answer) && "once" in form.dataset;
  if (answer?.go) location.href = answer.go;
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "operator") {
    document.cookie = `operator=${encodeURIComponent(target.value)}; path=/; max-age=43200; samesite=strict`;
    target.blur();
  } else if (target.matches("[data-filter] select")) {
    target.form.submit();
  }
});
