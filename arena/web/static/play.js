// Turns clicks, taps and keys into a move. The page lists every legal move with the cells and
// buttons that make it up, so there are no rules here. `morph` and `offline` are from live.js.

const PACE_MS = 450; // a position stays this long, or a quick reply would hide it
const REST_MS = 3000;
const PATIENCE_MS = 8000; // after so long without an answer, the board takes moves again
const FINGER_PX = 32; // after a tap on anything smaller, the page asks before it plays
// A second tap so soon and so near is part of the first. More is allowed after a tap that has
// played, since the next one would land on a position that the person has not seen.
const DOUBLE_TAP = { ms: 300, px: 12 };
const DOUBLE_TAP_AFTER_PLAY = { ms: 600, px: 30 };
const MOUSE_PX = 6; // a mouse hardly moves in a double click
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
let hinted = null; // the picks of the hint
const unsure = new Set(); // the picks that a finger may have hit by mistake
let lastTap = null;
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

// The person's own picks, without a hint's.
const own = () => (chosen === hinted ? [] : chosen);
// The picks that the next one adds to. After a whole move, it replaces the last.
const kept = () => (moveOf(own()) ? own().slice(0, -1) : own());

// Adds a pick to the chosen ones, or starts a new move with it. Null if neither is legal.
function withPick(pick) {
  if (nextAfter(kept()).has(pick)) return [...kept(), pick];
  return nextAfter([]).has(pick) ? [pick] : null;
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
  const label = shown.find((pick) => placeOf(pick)?.matches(".shortcut"));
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
      if (label) {
        hints.push(shape("text", { x, y, class: "number" }));
        hints.at(-1).textContent = label;
      }
    } else if (isCell && next.has(pick)) {
      const [r, kind] =
        holds === "empty" ? [chosen.length ? 3 : 1.7, "dot"] : [9.2, "ring"];
      hints.push(shape("circle", { cx: x, cy: y, r, class: `legal ${kind}` }));
    }
  }
  byId("hints")?.replaceChildren(...hints);
  for (const button of document.querySelectorAll("#picks button")) {
    const { pick } = button.dataset;
    button.hidden = !(next.has(pick) || first.has(pick));
    if (!moveOf([pick])) button.ariaPressed = chosen.includes(pick);
  }
}

const say = (words) => (byId("spoken").textContent = words);
const complain = (words) => (byId("refusal").textContent = words);

const restoreNews = () => byId("news").replaceChildren(...news);

function setChosen(picks) {
  const move = picks.length ? moveOf(picks) : undefined;
  if (move || moveOf(chosen)) byId("move").value = move ?? state().hint ?? "";
  chosen = picks;
  complain("");
  restoreNews();
  paint();
  return move;
}

function askToConfirm() {
  byId("news").textContent =
    `Tap ${chosen.at(-1)} again, or Play, to play ${moveOf(chosen)}.`;
}

// Asks the site which rule these picks break. If they break one, the last pick is dropped.
async function explain(picks) {
  const [asked, address] = [chosen, new URL(location)];
  address.searchParams.set("picks", picks.join(" "));
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const why = await fetch(address, { signal })
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "");
  if (why && chosen === asked && !sending) {
    setChosen(picks.slice(0, -1));
    complain(why);
  }
}

function choose(pick) {
  if (sending) return;
  if (!ways.length) return complain("It is not your turn.");
  if (pick === own().at(-1)) {
    if (moveOf(chosen)) return submit();
    setChosen(kept().slice(0, -1));
  } else {
    const tried = [...kept(), pick];
    const move = setChosen(withPick(pick) ?? kept());
    if (move)
      return chosen.some((it) => unsure.has(it)) ? askToConfirm() : submit();
    if (!leadingOn(tried).length) explain(tried);
  }
  say(`Chosen: ${chosen.join(", ") || "nothing"}`);
}

function submit() {
  byId("move").value = moveOf(chosen);
  byId("typed").requestSubmit();
}

function moveCursor([across, down]) {
  const cells = places().filter((each) => each.classList.contains("cell"));
  const centres = cells.map(centreOf);
  const middle = [0, 1].map((axis) => {
    const all = centres.map((centre) => centre[axis]);
    return (Math.min(...all) + Math.max(...all)) / 2;
  });
  const [x, y] = placeOf(cursor) ? centreOf(placeOf(cursor)) : middle;
  // The nearest cell that way. Cells need not form a grid, and one straight ahead is preferred.
  const distances = centres.map(([toX, toY]) => {
    const [dx, dy] = [toX - x, toY - y];
    if (!across && !down) return Math.hypot(dx, dy);
    const ahead = dx * across + dy * down;
    return ahead > 1 ? ahead + 3 * Math.abs(dx * down + dy * across) : Infinity;
  });
  const nearest = Math.min(...distances);
  if (nearest === Infinity) return;
  const to = cells[distances.indexOf(nearest)];
  pointed = cursor = to.dataset.pick;
  const open = nextAfter(chosen).has(cursor) ? ", can be chosen" : "";
  say(`${cursor}, ${to.dataset.holds}${open}`);
  paint();
}

function takeUp() {
  ({ ways, previews } = JSON.parse(state().choices));
  const { hint } = state();
  // A hint may arrive in the middle of a move, which then stands.
  const begun = hint && leadingOn(own()).length ? own() : [];
  hinted = hint ? ways.find(([move]) => move === hint)[1] : null;
  chosen = begun.length ? begun : (hinted ?? []);
  if (hint) byId("move").value = moveOf(chosen) ?? hint;
  if (!begun.length) unsure.clear();
  news = [...byId("news").cloneNode(true).childNodes];
  if (begun.length && moveOf(begun)) askToConfirm();
  shownAt = performance.now();
  byId("moves")?.scrollTo(0, byId("moves").scrollHeight);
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
    if (moveOf(chosen) || hinted) byId("move").value = "";
    morph(page);
    takeUp();
    const { activeElement } = document;
    if (hadFocus && (activeElement === document.body || activeElement.disabled))
      byId("board")?.focus({ preventScroll: true });
  }
}

// A game's forms are posted. An exercise has no state but its address.
async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const isPost = form.method === "post";
  sending = byId("play").ariaBusy = true;
  if (lastTap) lastTap.limits = DOUBLE_TAP_AFTER_PLAY;
  complain("");
  byId("news").textContent = `Sending ${body.get("move") ?? "your request"}…`;
  try {
    const response = await (isPost
      ? fetch(location.pathname, { method: "POST", body, signal })
      : fetch(`${location.pathname}?${body}`, { signal }));
    const page = await read(response);
    if (response.ok) byId("move").value = "";
    if (response.ok && !isPost) history.replaceState(null, "", response.url);
    setChosen([]);
    show(page);
  } catch {
    setChosen([]);
    complain("The site did not answer. Try again.");
  }
  sending = byId("play").ariaBusy = false;
  nudge();
}

function isSecondTap({ detail, timeStamp, pageX, pageY }) {
  // The first tap may have been on the link or the button that opened this page.
  if (timeStamp < DOUBLE_TAP_AFTER_PLAY.ms && (hand === "touch" || detail > 1))
    return true;
  if (!lastTap?.limits || timeStamp - lastTap.timeStamp > lastTap.limits.ms)
    return false;
  const distance = Math.hypot(pageX - lastTap.pageX, pageY - lastTap.pageY);
  return distance < (hand === "touch" ? lastTap.limits.px : MOUSE_PX);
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
  const { detail: byPointer, timeStamp, pageX, pageY } = event;
  if (byPointer && isSecondTap(event)) return event.preventDefault();
  const limits = target && DOUBLE_TAP;
  lastTap = byPointer ? { timeStamp, pageX, pageY, limits } : null;
  if (!target) return;
  const { pick } = target.dataset;
  const isSmall = target.getBoundingClientRect().width < FINGER_PX;
  if (hand === "touch" && isSmall) unsure.add(pick);
  else unsure.delete(pick);
  if (target.matches(".cell")) cursor = pick;
  choose(pick);
});
document.addEventListener("focusin", (event) => {
  if (event.target.id === "board" && hand === "keys") moveCursor([0, 0]);
});
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  hand = "keys";
  lastTap = null;
  unsure.clear();
  if (event.altKey || event.ctrlKey || event.metaKey || target.matches("input"))
    return;
  const onBoard = target.id === "board";
  if (key === "Escape") {
    byId("move").value = state().hint ?? "";
    setChosen([]);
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
if (+state().version) keepUp(); // an exercise has no versions
