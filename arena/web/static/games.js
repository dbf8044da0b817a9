// The list of games. A server filters it itself; a static site has every result in RESULTS.

const form = document.querySelector(".filters");
const forfeits = form.dataset.forfeits.split(" ");
const scores = JSON.parse(form.dataset.scores);
const disqualified = form.dataset.disqualified.split(" ");
const isDisqualified = (bot) => disqualified.includes(bot);
const count = (number) => number.toLocaleString("en");

const blank = document.querySelector(".games tbody tr");

function listAddress(page) {
  const query = new URLSearchParams(
    [...new FormData(form)].filter(([, value]) => value),
  );
  if (page > 1) query.set("page", page);
  return `games.html?${query}`;
}

// Filters a game in the same way as Catalogue.select on the server.
function passes(game, { bot, opponent, result, reason }) {
  const has = (value, wanted) => !wanted || value === wanted;
  const from = (own, other) =>
    has(game[own], bot) &&
    has(game[other], opponent) &&
    (result === "forfeited"
      ? forfeits.includes(game.reason) &&
        (game.result === other || game.lateSeat === own)
      : has(game.result, { won: own, lost: other }[result] ?? result));
  const named = [bot, opponent].filter(Boolean);
  if (!game.counts && named.length && !named.some(isDisqualified)) return false;
  return (
    (from("first", "second") || from("second", "first")) &&
    (reason === "forfeit"
      ? forfeits.includes(game.reason)
      : has(game.reason, reason))
  );
}

function labelOf(field, value) {
  return (
    [...form.elements[field].options].find((option) => option.value === value)
      ?.text ?? value
  );
}

function fill(row, game) {
  const [number, first, score, second, ending] = row.cells;
  number.textContent = count(game.number);
  for (const [seat, cell] of Object.entries({ first, second })) {
    cell.classList.toggle("winner", game.result === seat);
    cell.firstChild.textContent = labelOf("bot", game[seat]);
    cell.firstChild.href = `bots/${game[seat]}.html`;
  }
  score.firstChild.textContent = scores[game.result];
  link(score.firstChild, game.id && `games/${game.id}.html`);
  ending.textContent = game.counts
    ? labelOf("reason", game.reason)
    : "Does not count";
  ending.classList.toggle(
    "forfeit",
    !game.counts || forfeits.includes(game.reason),
  );
  return row;
}

function link(anchor, href) {
  if (href) anchor.href = href;
  else anchor.removeAttribute("href");
}

function list({ words, rows }) {
  const query = new URLSearchParams(location.search);
  const wanted = {};
  for (const field of form.elements)
    field.value = wanted[field.name] = query.get(field.name) ?? "";
  const noBot =
    ["won", "lost", "forfeited"].includes(wanted.result) &&
    !wanted.bot &&
    !wanted.opponent;
  document.getElementById("no-bot").hidden = !noBot;
  const games = rows
    .map(([number, id, ...codes]) => {
      const [first, second, result, reason] = codes.map((code) => words[code]);
      const lateSeat = ["first", "second"][codes[4]]; // only in a draw on time
      const counts = ![first, second].some(isDisqualified);
      return { number, id, first, second, result, reason, lateSeat, counts };
    })
    .filter((game) => !noBot && passes(game, wanted));
  const size = Number(form.dataset.pageSize);
  const pages = Math.max(Math.ceil(games.length / size), 1);
  const page = Math.min(Math.max(parseInt(query.get("page")) || 1, 1), pages);
  const body = document.querySelector(".games tbody");
  const shown = games.slice((page - 1) * size, page * size);
  body.replaceChildren(
    ...shown.map((game) => fill(blank.cloneNode(true), game)),
  );
  document.getElementById("found").textContent =
    `${count(games.length)} game${games.length === 1 ? "" : "s"}, page ${count(page)} of ${count(pages)}`;
  for (const [rel, to] of Object.entries({
    first: 1,
    prev: page - 1,
    next: page + 1,
    last: pages,
  })) {
    link(
      document.querySelector(`[rel=${rel}]`),
      to !== page && to >= 1 && to <= pages && listAddress(to),
    );
  }
}

function update() {
  if (typeof RESULTS === "undefined")
    document.dispatchEvent(new Event("outdated"));
  else list(RESULTS);
}

// The list changes without a reload, so that the filter keeps the focus. The change is delayed,
// because a held key would exceed a browser's limit on how often the address may change.
let relinking;
form.addEventListener("change", () => {
  clearTimeout(relinking);
  relinking = setTimeout(() => {
    history.replaceState(null, "", listAddress(1));
    update();
  }, 120);
});
update();
