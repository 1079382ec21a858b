// Deciding on defects, by key or by touch.

import { post, say, show } from "./page.js";

const BLINK_MS = 400;
const all = (selector) => [...document.querySelectorAll(selector)];
const boardId = () => document.querySelector("[data-board]")?.dataset.board;
const undoable = JSON.parse(sessionStorage.undoable ?? "[]");
let current = 0, zoom = 1, blinker = null, busy = false;

function select(number) {
  const defects = all(".defect");
  stopBlinking();
  current = Math.max(0, Math.min(number ?? defects.findIndex((d) => d.dataset.decision === "open"), defects.length - 1));
  defects.forEach((defect, index) => (defect.hidden = index !== current));
  all(".spot").forEach((spot, index) => spot.classList.toggle("current", index === current));
  setZoom(1, "50% 50%");
}

function setZoom(factor, origin) {
  zoom = Math.max(1, Math.min(factor, 8));
  for (const { style } of all(".defect:not([hidden]) .zoomed")) {
    style.transform = `scale(${zoom})`;
    if (origin) style.transformOrigin = origin;
  }
}

function originOf(event) {
  const { left, top, width, height } = event.target.closest(".pane").getBoundingClientRect();
  return `${(100 * (event.clientX - left)) / width}% ${(100 * (event.clientY - top)) / height}%`;
}

function stopBlinking() {
  blinker?.();
  blinker = null;
}

function blink() {
  const [golden, captured] = all(".defect:not([hidden]) img"), button = document.querySelector('[data-key="b"]');
  if (blinker || !captured) return stopBlinking();
  const own = captured.src;
  const timer = setInterval(() => (captured.src = captured.src === own ? golden.src : own), BLINK_MS);
  button.ariaPressed = "true";
  blinker = () => {
    clearInterval(timer);
    captured.src = own;
    button.ariaPressed = "false";
  };
}

async function open(board, number) {
  await show(`/review${board ? `/${board}` : ""}${location.search}`);
  history.replaceState(null, "", `/review${boardId() ? `/${boardId()}` : ""}${location.search}`);
  select(number);
}

async function decide(decision, label = "") {
  const defects = all(".defect"), before = defects[current]?.dataset, board = boardId(), number = current;
  if (!before) return;
  const answer = await post(`/review/${board}/${number}`, { seen: Number(before.version), decision, label });
  if (!answer) return open(board, number);
  undoable.push({ board, number, seen: answer.version, decision: before.decision, label: before.label });
  const next = defects.findIndex((defect, index) => index !== number && defect.dataset.decision === "open");
  await (next >= 0 ? open(board, next) : before.decision === "open" ? open() : open(board, number));
}

async function undo() {
  if (!undoable.length) return say("There is nothing to undo.");
  const { board, number, ...earlier } = undoable.pop();
  const answer = await post(`/review/${board}/${number}`, earlier);
  const before = undoable.findLast((step) => step.board === board && step.number === number);
  if (answer && before?.seen === earlier.seen - 1) before.seen = answer.version;
  await open(board, number);
}

const ACTIONS = {
  c: () => decide("confirmed"),
  f: () => decide("false_call"),
  z: undo,
  b: blink,
  "+": () => setZoom(zoom * 1.5),
  "-": () => setZoom(zoom / 1.5),
  arrowleft: () => select(current - 1),
  arrowright: () => select(current + 1),
};

/** A key that comes before the next defect is on the screen would judge it unseen, so it is dropped. */
async function act(button) {
  if (busy || !button) return;
  document.body.ariaBusy = busy = true;
  const { key, label } = button.dataset;
  await (label ? decide("confirmed", label) : ACTIONS[key]());
  sessionStorage.undoable = JSON.stringify(undoable.slice(-100));
  document.body.ariaBusy = busy = false;
}

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const key = event.key === "=" ? "+" : event.key.toLowerCase();
  act(all("[data-key]").find((button) => button.dataset.key === key));
});

document.addEventListener("click", (event) => {
  const spot = event.target.closest(".spot");
  if (spot) select(Number(spot.dataset.number));
  if (event.target.closest(".defect .pane")) setZoom(zoom < 4 ? zoom * 2 : 1, originOf(event));
  act(event.target.closest("[data-key]"));
});

select(location.hash ? Number(location.hash.slice(1)) - 1 || 0 : undefined);
