// Draws each ratio with its interval beside its figures, on one logarithmic scale. The band is the threshold.

const { threshold, ratios } = embedded("diff");
const table = document.getElementById("cells");
const column = [...table.tHead.rows[0].cells].findIndex((heading) => heading.textContent === "Time ratio");

// A ratio that is far out goes to the edge, so that the others can still be told apart.
const FURTHEST = Math.log(3);
const allowed = Math.log1p(threshold);
const furthest = ratios.flat().reduce((most, ratio) => (ratio ? Math.max(most, Math.abs(Math.log(ratio))) : most), 0);
const reach = Math.max(Math.min(furthest, FURTHEST), 2 * allowed, 0.01);
const place = (ratio) => 50 + 47 * Math.min(Math.max(Math.log(ratio) / reach, -1), 1);

function addSpan(parent, className, from, to) {
  const { style } = add(parent, "span", "", className);
  style.left = `${place(from)}%`;
  if (to !== undefined) style.width = `${place(to) - place(from)}%`;
}

if (column >= 0) table.tHead.rows[0].cells[column].classList.add("over-ratios");
[...table.tBodies[0].rows].forEach((row, index) => {
  if (!ratios[index]) return;
  const [ratio, low, high] = ratios[index];
  const picture = add(row.cells[column], "span", "", "ratio");
  addSpan(picture, "allowed", 1 / (1 + threshold), 1 + threshold);
  addSpan(picture, "one", 1);
  addSpan(picture, "interval", low, high);
  addSpan(picture, "estimate", ratio);
});
