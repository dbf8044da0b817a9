// Keeps a served page up to date: asks for it again, and morphs what differs.

function isEdited(field) {
  if (!field.options) return field.value !== field.defaultValue;
  const usual = field.querySelector("[selected]") ?? field.options[0];
  return usual?.selected === false;
}

// Idiomorph 0.8.0 (idiomorph.min.js, as released) matches elements by their ids, so a row that
// can move needs an id. It resets each form to the new page's values, so edits are put back.
function morph(page) {
  const focused = document.activeElement;
  const edits = [...document.querySelectorAll("input, select, textarea")]
    .filter(isEdited)
    .map((field) => [field, field.value]);
  Idiomorph.morph(document.body, page.body, {
    callbacks: {
      // Another script writes the contents of an element that has data-own.
      beforeNodeMorphed: (node, fresh) =>
        node.dataset?.own === undefined && !node.isEqualNode(fresh),
    },
  });
  for (const [field, value] of edits) {
    if (field.value !== value) field.value = value;
  }
  // Some browsers take the focus from an element that has moved.
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
}

const LATE_MS = 3000;
const GIVE_UP_MS = 30000;
const offline = (is) =>
  document.documentElement.classList.toggle("offline", is);
const address = () => location.pathname + location.search;
let version = null;
// The key by which a league knows a form that is sent twice. A refresh must not change it.
const formKey = document.querySelector("meta[name=form-key]")?.content;

async function refresh() {
  const asked = address();
  const response = await fetch(asked, {
    cache: "no-cache",
    headers: formKey ? { "Form-Key": formKey } : {},
    signal: AbortSignal.timeout(GIVE_UP_MS),
  });
  if (response.status === 404) location.reload(); // to show why it is gone
  if (response.ok && response.headers.get("ETag") !== version) {
    const page = new DOMParser().parseFromString(
      await response.text(),
      "text/html",
    );
    if (asked !== address()) return true; // a filter has changed meanwhile
    version = response.headers.get("ETag");
    morph(page);
    document.dispatchEvent(new Event("refreshed"));
  }
  return response.ok;
}

// Another script can send this event to ask for a refresh at once.
let wake;
document.addEventListener("outdated", () => wake?.());

async function follow() {
  let took = 0;
  let misses = 0;
  let shown = address();
  while (Number(document.body.dataset.refreshMs)) {
    // A page that is slow to make, or gone, is asked for less often.
    const slack = Math.min(4 * took + 200 * misses, 10000);
    if (shown === address())
      await new Promise((resolve) => {
        wake = resolve;
        setTimeout(resolve, Math.max(document.body.dataset.refreshMs, slack));
      });
    shown = address();
    if (document.hidden) continue;
    const started = performance.now();
    // A suspended server takes the request, and neither answers nor refuses.
    const late = setTimeout(offline, LATE_MS, true);
    misses = (await refresh().catch(() => false)) ? 0 : misses + 1;
    clearTimeout(late);
    took = performance.now() - started;
    offline(misses > 0);
  }
}

follow();
