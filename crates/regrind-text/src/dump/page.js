const parts = new Map();
for (const part of document.querySelectorAll("[data-row]")) {
  if (!parts.has(part.dataset.row)) parts.set(part.dataset.row, []);
  parts.get(part.dataset.row).push(part);
}

let lit = [];
let last = null;
// Not `mouseover`: scrolling one pane must not count as pointing at what passes by.
document.addEventListener("mousemove", (event) => {
  const pointed = event.target.closest?.("[data-row]");
  if (!pointed || pointed === last) return;
  last = pointed;
  lit.forEach((part) => part.classList.remove("lit"));
  lit = parts.get(pointed.dataset.row);
  lit.forEach((part) => part.classList.add("lit"));

  const other = lit.find((part) => part.parentElement !== pointed.parentElement);
  if (!other) return;
  const [box, pane] = [other, other.parentElement].map((element) => element.getBoundingClientRect());
  if (box.top < pane.top || box.bottom > pane.bottom) other.scrollIntoView({ block: "center" });
});

document.getElementById("bytes").addEventListener("click", (event) => {
  parts.get(event.target.dataset.row)?.at(-1).querySelector("a")?.click();
});
