"use strict";

// What every page's script builds on. Whatever comes from a result enters the page as text, never as markup.

const embedded = (id) => JSON.parse(document.getElementById(id).textContent);

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const SERIES_COLOURS = ["first", "second", "third", "fourth"];

const figure = (value) => (value >= 1000 ? Number(value).toFixed(0) : Number(value).toPrecision(3));

function timeUnit(ms) {
  if (ms >= 999.5) return { name: "s", ms: 1000 };
  return ms >= 0.9995 ? { name: "ms", ms: 1 } : { name: "µs", ms: 0.001 };
}

const time = (ms) => (ms === undefined ? "" : `${figure(ms / timeUnit(ms).ms)} ${timeUnit(ms).name}`);

const axis = (text, more = {}) => ({ title: { display: Boolean(text), text }, ...more });

const configuration = (type, data, scales, more = {}) => ({
  type,
  data,
  options: {
    animation: false,
    maintainAspectRatio: false,
    scales,
    plugins: { legend: { display: data.datasets.length > 1, position: "bottom", labels: { boxWidth: 12 } } },
    ...more,
  },
});

const line = (label, data, name, more = {}) => ({
  label,
  data,
  showLine: true,
  borderColor: colour(name),
  backgroundColor: colour(name),
  borderWidth: 1.5,
  pointRadius: data.length > 40 ? 0 : 2,
  ...more,
});

// Each chart, with the function that configures it in the theme's colours.
const charts = new Map();

function drawChart(canvas, configure) {
  Chart.getChart(canvas)?.destroy();
  Object.assign(Chart.defaults, { color: colour("faint"), borderColor: colour("rule") });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  new Chart(canvas, configure());
}

function addChart(parent, title, configure, height = 240) {
  const box = add(parent, "div");
  add(box, "h3", title);
  const frame = add(box, "div", "", "chart");
  frame.style.height = `${height}px`;
  const canvas = Object.assign(add(frame, "canvas"), { role: "img", ariaLabel: title });
  charts.set(canvas, configure);
  drawChart(canvas, configure);
  return box;
}

// Each row has a label, a value, a text, and perhaps an interval and a tone. Bars start at 0.
function addBars(parent, title, id, rows) {
  const box = add(parent, "div");
  add(box, "h3", title);
  const bars = Object.assign(add(box, "div", "", "bars"), { id });
  const longest = Math.max(...rows.map((row) => row.value)) * 1.1;
  const percent = (value) => `${(100 * Math.min(Math.max(value, 0), longest)) / longest}%`;
  for (const { label, value, text, interval, tone = "plain" } of rows) {
    const row = add(bars, "div", "", tone);
    add(row, "span", label);
    const track = add(row, "span", "", "track");
    add(track, "i").style.width = percent(value);
    if (interval) Object.assign(add(track, "b").style, { left: percent(interval[0]), right: percent(longest - interval[1]) });
    add(row, "span", text, "number");
  }
  return box;
}

// Chart.js keeps a chart alive until it is destroyed.
function clear(parent) {
  for (const canvas of parent.querySelectorAll("canvas")) {
    Chart.getChart(canvas)?.destroy();
    charts.delete(canvas);
  }
  parent.replaceChildren();
}

const UNITS = { ns: 1e-6, "µs": 1e-3, ms: 1, s: 1e3, B: 1 / 1024, kB: 1, MB: 1024, GB: 1024 ** 2 };

// What has no figure gets Infinity.
function sortKey(cell) {
  if (cell === undefined || cell.colSpan > 1) return Infinity;
  if (!cell.classList.contains("number")) return cell.textContent;
  const words = cell.textContent.split(" ");
  const value = parseFloat(words[0].replace(/^[<>]/, "")) * (UNITS[words.find((word) => word in UNITS)] ?? 1);
  return Number.isNaN(value) ? Infinity : value;
}

function onChoosing(element, act) {
  Object.assign(element, { tabIndex: 0, onclick: act, onkeydown: (event) => event.key === "Enter" && act() });
}

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) =>
    onChoosing(heading, () => {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = direction > 0 ? "ascending" : "descending";
      const keyed = [...table.tBodies[0].rows].map((row) => [sortKey(row.cells[column]), row]);
      keyed.sort(([a], [b]) => (a === Infinity) - (b === Infinity) || direction * ((a > b) - (a < b)));
      table.tBodies[0].append(...keyed.map(([, row]) => row));
    }),
  );
}

const LONGEST_UNWRAPPED = 56;

// Each column has a heading, a function from an item to its text, and whether it is a number.
function addTable(parent, title, id, columns, items) {
  add(parent, "h3", title);
  const table = Object.assign(add(add(parent, "div", "", "scroll"), "table"), { id });
  const used = columns.filter(([, text]) => items.some((item) => (text(item) ?? "") !== ""));
  const headings = table.createTHead().insertRow();
  for (const [heading, , isNumber] of used) add(headings, "th", heading, isNumber ? "number" : "");
  const body = table.createTBody();
  for (const item of items) {
    const row = add(body, "tr");
    for (const [, textOf, isNumber] of used) {
      const text = textOf(item);
      add(row, "td", text, isNumber ? "number" : text?.length > LONGEST_UNWRAPPED ? "long" : "");
    }
  }
  makeSortable(table);
  return table;
}

function redrawCharts() {
  for (const [canvas, configure] of charts) drawChart(canvas, configure);
}

for (const table of document.querySelectorAll("table")) makeSortable(table);
Object.assign(document.getElementById("theme"), {
  hidden: false,
  onclick() {
    document.documentElement.classList.toggle("flipped");
    redrawCharts();
  },
});
matchMedia("(prefers-color-scheme: dark)").onchange = redrawCharts;
