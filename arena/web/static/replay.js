// Steps through a game. The page holds every shape, with the moves after which it is there.

const list = () => document.getElementById("moves");
const steps = () => document.querySelectorAll("#moves li");
const last = () => steps().length - 1;
const linked = () =>
  /^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : Infinity;

let wanted = linked(); // Infinity keeps up with a live game
let viewer = ""; // the seat whose view is shown, if not everything is
let relinking;
let scrolledTo = 0; // where this script last left the list

function show(scroll = true) {
  const at = Math.min(wanted, last());
  const step = steps()[at];
  const frame = Number(step.dataset.frame); // a forfeit is a step, and no move
  for (const group of document.querySelectorAll(".table [data-span]")) {
    const [from, to] = group.dataset.span.split(" ").map(Number);
    group.toggleAttribute("hidden", frame < from || frame > to);
  }
  for (const view of document.querySelectorAll("[data-view]"))
    view.hidden = view.dataset.view !== viewer;
  for (const button of document.querySelectorAll("[data-viewer]"))
    button.setAttribute("aria-pressed", button.dataset.viewer === viewer);
  list().dataset.seenBy = viewer;
  document
    .querySelector("#moves [aria-current]")
    ?.removeAttribute("aria-current");
  step.setAttribute("aria-current", "step");
  document.querySelectorAll(".player").forEach((player, seat) => {
    player.querySelector(".clock").textContent =
      step.dataset.clocks.split(",")[seat];
    player.classList.toggle("to-move", step.dataset.toMove === String(seat));
  });
  document.getElementById("slider").value = at;
  document.getElementById("place").textContent = `${at} / ${last()}`;
  const frames = Number(steps()[last()].dataset.frame) || 1;
  for (const cursor of document.querySelectorAll(".cursor")) {
    for (const end of ["x1", "x2"])
      cursor.setAttribute(end, `${(100 * frame) / frames}%`);
  }
  if (scroll) {
    // Not scrollIntoView, which on a phone would take the board off the screen.
    const room = Math.max(list().clientHeight - step.offsetHeight, 0);
    list().scrollTop = step.offsetTop - room / 2;
    scrolledTo = list().scrollTop;
  }
}

// A reader who has scrolled up the list is left there.
function keepUp() {
  show(false);
  const end = list().scrollHeight - list().clientHeight;
  if (wanted === Infinity && list().scrollTop > Math.min(scrolledTo, end) - 2)
    show();
}

function go(move) {
  const at = Math.max(0, Math.min(move, last()));
  const following = at === last() && !document.getElementById("result");
  wanted = following ? Infinity : at;
  show();
  // Browsers limit how often the address may change, and a held key would exceed that.
  clearTimeout(relinking);
  relinking = setTimeout(
    () =>
      history.replaceState(null, "", following ? location.pathname : `#${at}`),
    120,
  );
}

function press(key) {
  const at = Math.min(wanted, last());
  const move = { Home: 0, ArrowLeft: at - 1, ArrowRight: at + 1, End: last() }[
    key
  ];
  if (move !== undefined) go(move);
  return move !== undefined;
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (press(event.key)) event.preventDefault();
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("#moves a");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault(); // so that Back leaves the game
    go(Number(link.hash.slice(1)));
  }
  const chosen = event.target.closest("[data-viewer]");
  if (chosen) {
    viewer = chosen.dataset.viewer;
    show(false);
  }
  press(event.target.closest("[data-key]")?.dataset.key);
});
document.addEventListener("input", (event) => go(Number(event.target.value)));
document.addEventListener("refreshed", keepUp);
window.addEventListener("hashchange", () => go(linked()));
show();
