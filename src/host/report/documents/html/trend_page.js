// Draws each cell's figures night by night. A year of many cells is too much to draw at once, so a cell is drawn
// when it comes near the window.

const { nights, trends } = embedded("history");
const sections = [...document.querySelectorAll(".trend")];
const DRAWN_AT_ONCE = 4;

const faded = (name, alpha) => colour(name).trim() + alpha;

// The axis keeps to the levels and to most nights, so that a wild one does not flatten the rest.
function rangeOf(figures, levels) {
  const ends = figures.flatMap((each) => each ?? []).sort((a, b) => a - b);
  const heights = levels.length > 0 ? levels.map((level) => level.value) : ends;
  const [lowest, highest] = [Math.min(...heights), Math.max(...heights)];
  const outer = Math.floor(ends.length / 10);
  const low = Math.max(ends[0], Math.min(lowest / 1.2, ends[outer]));
  const high = Math.min(ends.at(-1), Math.max(highest * 1.2, ends.at(-1 - outer)));
  const margin = Math.max((high - low) * 0.12, high * 0.05 - (high - low) / 2) || 1;
  return { min: Math.max(0, low - margin), max: high + margin };
}

// Shades the nights with no figure, and rules a line before each night that changed. The newest label wins.
const annotations = (states, marks) => ({
  id: "annotations",
  beforeDatasetsDraw({ ctx, chartArea: { top, height }, scales: { x } }) {
    const shades = { failed: faded("bad", "40"), "not measured": faded("faint", "30") };
    states.forEach((state, night) => {
      if (!(state in shades)) return;
      const [left, right] = [night - 0.5, night + 0.5].map((edge) => Math.round(x.getPixelForValue(edge)));
      ctx.fillStyle = shades[state];
      ctx.fillRect(left, top, Math.max(right - left, state === states[night + 1] ? 0 : 1), height);
    });
  },
  afterDatasetsDraw({ ctx, width, chartArea: { top, height }, scales: { x } }) {
    ctx.save();
    ctx.font = `600 12px ${Chart.defaults.font.family}`;
    let free = width;
    for (const mark of marks) {
      const at = x.getPixelForValue(mark.night - 0.5);
      ctx.fillStyle = colour(mark.colour);
      ctx.fillRect(at - 0.75, top, 1.5, height);
      const length = ctx.measureText(mark.text).width;
      const start = Math.min(at - length / 2, free - length);
      if (start + length < at - 4) continue;
      ctx.fillText(mark.text, start, top - 5);
      free = start - 6;
    }
    ctx.restore();
  },
});

function trendChart(states, { title, unit, figures, levels, marks }) {
  const { min, max } = rangeOf(figures, levels);
  const shown = unit === "ms" ? timeUnit((min + max) / 2) : { name: unit, ms: 1 };
  const point = (night, value) => ({ x: night, y: value === undefined ? NaN : Math.min(Math.max(value, min), max) });
  const isWrong = (night) => states[night] === "wrong outputs";
  const column = (part) => figures.map((each, night) => point(night, isWrong(night) ? undefined : (each?.[part] ?? each?.[0])));
  const only = (applies) => figures.flatMap((each, night) => (each && applies(night) ? [point(night, each[0])] : []));
  const isOffScale = (night) => figures[night][0] > max || figures[night][0] < min;
  const radius = nights.length > 100 ? 1.5 : 3;
  const dots = (label, data, name, more) => line(label, data, name, { showLine: false, clip: false, ...more });
  const edge = { borderWidth: 0, pointRadius: 0 };
  const steps = levels.flatMap(({ first, last, value }) => [point(first - 0.5, value), point(last + 0.5, value), point(last + 0.5)]);
  const datasets = [
    dots("wrong outputs", only(isWrong), "bad", { pointStyle: "crossRot", pointRadius: 4.5 }),
    dots("off the scale", only(isOffScale), "first", { pointStyle: "triangle", pointRadius: 4 }),
    dots("disturbed", only((night) => states[night] === "disturbed"), "second", { pointRadius: radius + 0.5, borderWidth: 1, backgroundColor: colour("paper") }),
    line("level", steps, "ink", { pointRadius: 0 }),
    line(title, column(0), "first", { borderWidth: 1, pointRadius: radius - 0.75 }),
    line("low", column(1), "first", edge),
    line("high", column(2), "first", { ...edge, fill: "-1", backgroundColor: faded("first", "33") }),
  ];
  const amount = (value) => figure(value / shown.ms);
  const tell = ({ parsed: { x: night } }) => {
    const [value, low, high] = figures[night];
    const interval = low === undefined ? "" : ` (${amount(low)} to ${amount(high)})`;
    const changes = marks.find((mark) => mark.night === night)?.changes ?? [];
    return [`${amount(value)} ${shown.name}${interval}`, states[night], ...changes].filter(Boolean);
  };
  const nightTicks = (scale) => {
    const longest = Math.max(...nights.map((name) => name.length));
    const room = Math.max(1, Math.floor(scale.chart.width / (7 * Math.min(longest, 24) + 60)));
    const every = Math.ceil(nights.length / room);
    scale.ticks = nights.map((_, value) => ({ value })).filter(({ value }) => (nights.length - 1 - value) % every === 0);
  };
  const scales = {
    x: axis("", {
      min: -0.5,
      max: nights.length - 0.5,
      grid: { drawOnChartArea: false },
      afterBuildTicks: nightTicks,
      ticks: { maxRotation: 0, callback: (night) => nights[night]?.slice(-24) },
    }),
    y: axis(shown.name, { min, max, ticks: { maxTicksLimit: 6, includeBounds: false, callback: (value) => Number((value / shown.ms).toPrecision(4)) } }),
  };
  const tooltip = {
    displayColors: false,
    filter: (item, index, all) => item === all.find((other) => other.dataset.label !== "level" && figures[other.parsed.x]),
    callbacks: { title: (items) => nights[items[0]?.parsed.x], label: tell },
  };
  const options = {
    parsing: false,
    layout: { padding: { top: 18 } },
    interaction: { mode: "nearest", axis: "x", intersect: false },
    plugins: { legend: { display: false }, tooltip },
  };
  return { ...configuration("scatter", { datasets }, scales, options), plugins: [annotations(states, marks)] };
}

function drawTrend(section) {
  const box = section.querySelector(".figures");
  if (box.hasChildNodes()) return;
  const { states, series } = trends[sections.indexOf(section)];
  const draw = (parent, each) => addChart(parent, each.title, () => trendChart(states, each), 190);
  if (series.length === 0) add(box, "p", "It was never timed.", "faint");
  for (const each of series.filter(({ shown }) => shown)) draw(box, each);
  const others = series.filter(({ shown }) => !shown);
  if (others.length === 0) return;
  const more = add(box, "details");
  add(more, "summary", others.map(({ title }) => title).join(", "));
  more.addEventListener("toggle", () => others.forEach((each) => draw(more, each)), { once: true });
}

const watcher = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => drawTrend(entry.target)),
  { rootMargin: "600px" },
);
sections.slice(0, DRAWN_AT_ONCE).forEach(drawTrend);
for (const section of sections) watcher.observe(section);
addEventListener("beforeprint", () => sections.forEach(drawTrend));
[...document.querySelectorAll("#cells tbody tr")].forEach((row, index) => onChoosing(row, () => sections[index].scrollIntoView()));
