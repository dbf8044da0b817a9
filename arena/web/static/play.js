// Turns clicks, taps and keys into a move. The page lists every legal move with the cells and
// buttons that make it up, so there are no rules here. `morph` and `offline` are from live.js.

const PACE_MS = 450; // a position stays this long, or a quick reply would hide it
const REST_MS = 3000;
const FINGER_PX = 30; // on smaller cells, a tap asks before it plays
const SIDE = 20; // of a cell, in the picture's units
const STEPS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

const byId = (id) => document.getElementById(id);
const state = () => byId("play").dataset;
const places = () => [...document.querySelectorAll("#places rect")];
const placeOf = (pick) => places().find((each) => each.dataset.pick === pick);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let ways = []; // each is a move, and its picks
let previews = [];
let news = []; // the page's own words, to put back after a question
let chosen = [];
let pointed = null; // the pick under the mouse, or the keyboard's cursor
let cursor = null;
let hand = "keys"; // or the kind of pointer that was used last
let sending = false;
let shownAt = 0;
let nudge = () => {};

const leadingOn = (picks) =>
  ways.filter(([, all]) => picks.every((pick, at) => all[at] === pick));
const nextAfter = (picks) =>
  new Set(leadingOn(picks).map(([, all]) => all[picks.length]));
const moveOf = (picks) =>
  leadingOn(picks).find(([, all]) => all.length === picks.length)?.[0];

// Adds a pick to the chosen ones, or starts a new move with it. Null if neither is legal.
function withPick(pick) {
  const fresh = nextAfter([]).has(pick) ? [pick] : null;
  const kept = moveOf(chosen) ? chosen.slice(0, -1) : chosen;
  return nextAfter(kept).has(pick) ? [...kept, pick] : fresh;
}

function shape(name, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const each of Object.entries(attributes)) made.setAttribute(...each);
  return made;
}

function centreOf(place) {
  const [x, y, side] = ["x", "y", "width"].map(
    (key) => +place.getAttribute(key),
  );
  return [x + side / 2, y + side / 2];
}

function paint() {
  const [next, first] = [nextAfter(chosen), nextAfter([])];
  const shown = next.has(pointed) ? [...chosen, pointed] : chosen;
  const hints = [];
  for (const place of places()) {
    const { pick, holds } = place.dataset;
    const [x, y] = centreOf(place);
    const isCell = place.classList.contains("cell");
    const preview = isCell && previews[shown.indexOf(pick)];
    place.classList.toggle("open", next.has(pick) || first.has(pick));
    place.classList.toggle("chosen", chosen.includes(pick));
    place.classList.toggle("cursor", pick === cursor && hand === "keys");
    if (preview) {
      hints.push(shape("use", { href: `#${preview}`, x, y, class: "preview" }));
    } else if (isCell && next.has(pick)) {
      const [r, kind] =
        holds === "empty" ? [chosen.length ? 3 : 1.7, "dot"] : [9.2, "ring"];
      hints.push(shape("circle", { cx: x, cy: y, r, class: `legal ${kind}` }));
    }
  }
  byId("hints").replaceChildren(...hints);
  for (const button of document.querySelectorAll("#picks button")) {
    const { pick } = button.dataset;
    button.hidden = !(next.has(pick) || first.has(pick));
    if (!moveOf([pick])) button.ariaPressed = chosen.includes(pick);
  }
}

const say = (words) => (byId("spoken").textContent = words);
const complain = (words) => (byId("refusal").textContent = words);

function choose(pick, askFirst = false) {
  if (sending || !ways.length) return;
  const asked = moveOf(chosen);
  const again = pick === chosen.at(-1);
  const picks = again ? (asked ? chosen : chosen.slice(0, -1)) : withPick(pick);
  chosen = picks ?? [];
  const move = chosen.length ? moveOf(chosen) : undefined;
  complain("");
  byId("move").value = move ?? "";
  paint();
  if (move && askFirst && !again) {
    byId("news").textContent = `Tap ${pick} again to play ${move}.`;
  } else if (move) {
    byId("typed").requestSubmit();
  } else {
    if (asked) byId("news").replaceChildren(...news);
    say(
      picks
        ? `Chosen: ${chosen.join(", ") || "nothing"}`
        : `No move has ${pick}`,
    );
  }
}

function moveCursor([across, down]) {
  const cells = places().filter((each) => each.classList.contains("cell"));
  const middle = centreOf(cells.at(-1)).map(
    (end) => SIDE * Math.floor(end / SIDE / 2),
  );
  const [x, y] = cursor ? centreOf(placeOf(cursor)) : middle;
  const goal = `${[x + SIDE * across, y + SIDE * down]}`;
  const to = cells.find((each) => `${centreOf(each)}` === goal);
  if (!to) return;
  pointed = cursor = to.dataset.pick;
  const open = nextAfter(chosen).has(cursor) ? ", can be chosen" : "";
  say(`${cursor}, ${to.dataset.holds}${open}`);
  paint();
}

function takeUp() {
  ({ ways, previews } = JSON.parse(state().choices));
  chosen = [];
  news = [...byId("news").cloneNode(true).childNodes];
  shownAt = performance.now();
  byId("moves").scrollTop = byId("moves").scrollHeight;
  paint();
}

async function read(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function show(page) {
  const fresh = page.getElementById("play");
  if (page.getElementById("result")) {
    location.reload(); // the replay has a script of its own
  } else if (!fresh) {
    complain((page.getElementById("refusal") ?? page.body).textContent);
  } else if (+fresh.dataset.version >= +state().version) {
    const hadFocus = byId("play").contains(document.activeElement);
    morph(page);
    takeUp();
    const { activeElement } = document;
    if (hadFocus && (activeElement === document.body || activeElement.disabled))
      byId("board").focus({ preventScroll: true });
  }
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  sending = true;
  try {
    const response = await fetch(location.pathname, { method: "POST", body });
    if (response.ok) byId("move").value = "";
    show(await read(response));
  } catch {
    complain("The site did not answer. Try again.");
  }
  sending = false;
  nudge();
}

// Brings the bot's moves, and those made in another tab.
async function keepUp() {
  for (let well = true; ;) {
    if (!well || !+state().thinking)
      await Promise.race([
        sleep(REST_MS),
        new Promise((resolve) => (nudge = resolve)),
      ]);
    if (document.hidden && !+state().thinking) continue;
    try {
      const response = await fetch(`?after=${state().version}`, {
        signal: AbortSignal.timeout(10 * REST_MS),
      });
      if (response.status === 404) return location.reload();
      well = response.ok;
      if (response.status === 200) {
        const page = await read(response);
        await sleep(shownAt + PACE_MS - performance.now());
        if (page.getElementById("play")?.dataset.version !== state().version)
          show(page);
        if (page.getElementById("result")) return;
      }
    } catch {
      well = false;
    }
    offline(!well);
  }
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const resigning = event.submitter?.id === "resign";
  if (!sending && (!resigning || confirm("Resign this game?")))
    send(event.target, event.submitter);
});
document.addEventListener("pointerdown", (event) => {
  hand = event.pointerType;
});
document.addEventListener("pointerover", (event) => {
  const pick = event.target.closest("#places rect")?.dataset.pick ?? null;
  if (event.pointerType === "touch" || pick === pointed) return;
  pointed = pick;
  paint();
});
document.addEventListener("click", (event) => {
  const target = event.target.closest("[data-pick]");
  if (!target) return;
  const isSmall =
    target.matches(".cell") && target.getBoundingClientRect().width < FINGER_PX;
  if (target.matches(".cell")) cursor = target.dataset.pick;
  choose(target.dataset.pick, hand === "touch" && isSmall);
});
document.addEventListener("focusin", (event) => {
  if (event.target.id === "board" && hand === "keys") moveCursor([0, 0]);
});
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  hand = "keys";
  if (event.altKey || event.ctrlKey || event.metaKey || target.matches("input"))
    return;
  const onBoard = target.id === "board";
  if (key === "Escape") {
    byId("news").replaceChildren(...news);
    byId("move").value = "";
    chosen = [];
    paint();
  } else if (onBoard && key in STEPS) {
    moveCursor(STEPS[key]);
  } else if (onBoard && cursor && (key === "Enter" || key === " ")) {
    choose(cursor);
  } else if (key.length === 1 && withPick(key)) {
    choose(key); // a button that is named by one character
  } else {
    return;
  }
  event.preventDefault();
});
document.addEventListener("visibilitychange", () => nudge());

takeUp();
keepUp();
