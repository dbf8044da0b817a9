// Keeps a served page up to date: asks for it again, and patches what differs.

// In place, so that scrolling, focus and an open menu are left alone.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName || node.nodeType !== Node.ELEMENT_NODE) {
    node.replaceWith(fresh);
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const [old, wanted] = [[...node.childNodes], [...fresh.childNodes]];
  wanted.forEach((child, at) =>
    old[at] ? patch(old[at], child) : node.append(child),
  );
  old.slice(wanted.length).forEach((child) => child.remove());
}

const LATE_MS = 3000;
const GIVE_UP_MS = 30000;
const offline = (is) =>
  document.documentElement.classList.toggle("offline", is);
const address = () => location.pathname + location.search;
let version = null;

async function refresh() {
  const asked = address();
  const response = await fetch(asked, {
    cache: "no-cache",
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
    patch(document.body, page.body);
    document.dispatchEvent(new Event("refreshed"));
  }
  return response.ok;
}

// Another script can cut the wait short.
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
