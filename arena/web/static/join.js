// Signs in with the token of a person's link. It follows the #, which a browser sends to nobody.

function join() {
  const token = location.hash.slice(1);
  if (!token || location.pathname !== "/join") return;
  history.replaceState(null, "", "/join");
  const form = document.getElementById("join");
  form.elements.token.value = token;
  form.submit();
}

addEventListener("hashchange", join);
join();
