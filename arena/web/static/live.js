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

let version = null;

async function refresh() {
  const response = await fetch(location.href, { cache: "no-cache" });
  if (response.ok && response.headers.get("ETag") !== version) {
    const page = new DOMParser().parseFromString(
      await response.text(),
      "text/html",
    );
    version = response.headers.get("ETag");
    patch(document.body, page.body);
    document.dispatchEvent(new Event("refreshed"));
  }
  return response.ok;
}

async function follow() {
  let took = 0;
  let misses = 0;
  while (Number(document.body.dataset.refreshMs)) {
    // A page that is slow to make, or gone, is asked for less often.
    const slack = Math.min(4 * took + 200 * misses, 10000);
    await new Promise((resolve) =>
      setTimeout(resolve, Math.max(document.body.dataset.refreshMs, slack)),
    );
    if (document.hidden) continue;
    const started = performance.now();
    misses = (await refresh().catch(() => false)) ? 0 : misses + 1;
    took = performance.now() - started;
    // One miss is no news: a game may be between its last move and the store.
    document.documentElement.classList.toggle("offline", misses > 1);
  }
}

follow();
