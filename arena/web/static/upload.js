// Says why a zip is too large without sending it. The end of a zip lists its files, and the league
// reads that list.

const END_BYTES = 7 << 20; // enough for about 50,000 files

async function explain(form, zip) {
  const refusal = form.querySelector("[data-own]");
  refusal.textContent = "That zip is too large.";
  const body = new FormData();
  body.set("kib", Math.ceil(zip.size / 1024));
  body.set("file", zip.slice(-END_BYTES));
  const response = await fetch("/me/too-large", { method: "POST", body });
  if (response.ok && form.elements.file.files[0] === zip)
    refusal.textContent = await response.text();
}

for (const kind of ["change", "submit"])
  document.addEventListener(kind, (event) => {
    const form = event.target.closest("form[data-max-bytes]");
    const zip = form?.elements.file.files[0];
    if (zip?.size > Number(form?.dataset.maxBytes)) {
      event.preventDefault();
      explain(form, zip).catch(() => {});
    } else if (form) form.querySelector("[data-own]").textContent = "";
  });
