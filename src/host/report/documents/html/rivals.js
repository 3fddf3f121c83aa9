
// Charts that set the results of one command against each other.

const TONE_WORDS = { bad: ", wrong outputs", caution: ", unchecked" };
const TONE_COLOURS = { good: "good", plain: "first", caution: "caution", bad: "bad" };

// Each result's time over that of `base`, by index. `part` is a part of a generation.
function ratiosTo(base, { comparisons = [] }, part) {
  const ratios = new Map([[base, { value: 1 }]]);
  for (const pair of comparisons) {
    const { ratio, ratio_ci95: ends } = (part ? pair[part] : pair) ?? {};
    if (ratio && pair.a === base) ratios.set(pair.b, { value: ratio, interval: ends });
    if (ratio && pair.b === base) ratios.set(pair.a, { value: 1 / ratio, interval: ends && [1 / ends[1], 1 / ends[0]] });
  }
  return ratios;
}

function showRatios(parent, title, id, { results }, ratios) {
  if (ratios.size < 2) return;
  const rows = [...ratios].map(([index, ratio]) => {
    const { label, tone } = results[index];
    return { label, tone, text: `${figure(ratio.value)}×${TONE_WORDS[tone] ?? ""}`, ...ratio };
  });
  addBars(parent, `${title} over that of ${rows[0].label}, with its 95% interval`, id, rows.sort((a, b) => a.value - b.value));
}

// Draws each point's interval, and writes its label beside it unless that would cover an earlier one.
const pointLabels = {
  id: "pointLabels",
  beforeDatasetsDraw({ ctx, scales }, _, { points }) {
    ctx.fillStyle = `${colour("faint")}60`;
    for (const { x, interval } of points.filter((point) => point.interval)) {
      const [bottom, top] = interval.map((end) => scales.y.getPixelForValue(end));
      ctx.fillRect(scales.x.getPixelForValue(x) - 1, top, 2, bottom - top);
    }
  },
  afterDatasetsDraw({ ctx, chartArea, scales }, _, { points }) {
    const placed = points.map((point) => ({ ...point, x: scales.x.getPixelForValue(point.x), y: scales.y.getPixelForValue(point.y) }));
    const taken = placed.map(({ x, y }) => ({ left: x - 5, right: x + 5, y }));
    Object.assign(ctx, { font: `11px ${Chart.defaults.font.family}`, fillStyle: colour("ink"), textBaseline: "middle", textAlign: "left" });
    for (const { label, x, y } of placed) {
      const { width } = ctx.measureText(label);
      const centred = Math.min(Math.max(x - width / 2, chartArea.left), chartArea.right - width);
      const places = [[x + 10, y], [x - 10 - width, y], [centred, y - 14], [centred, y + 14]].map(([left, y]) => ({ left, right: left + width, y }));
      const isInside = (place) => place.left >= chartArea.left && place.right <= chartArea.right && place.y > 5 && place.y < chartArea.bottom - 5;
      const isClear = (place) => taken.every((other) => Math.abs(other.y - place.y) > 11 || other.right < place.left || other.left > place.right);
      const place = places.find((each) => isInside(each) && isClear(each));
      if (!place) continue;
      taken.push(place);
      ctx.fillText(label, place.left, place.y);
    }
  },
};

// `measure` has an axis, and gives a point's value on it. Hollow points are off the Pareto front.
function tradeoffs(candidates, speedTitle, measure) {
  const points = candidates.map((each) => ({ ...each, x: each.speed, y: measure.of(each), interval: measure.intervalOf?.(each) })).filter(({ y }) => Number.isFinite(y));
  const kinds = [["good", "chosen", "circle"], ["plain", "passed", "circle"], ["caution", "unchecked", "triangle"], ["bad", "wrong outputs", "crossRot"]];
  const datasets = kinds.map(([tone, label, pointStyle]) => {
    const data = points.filter((point) => point.tone === tone);
    const ink = colour(TONE_COLOURS[tone]);
    const pointBackgroundColor = data.map((point) => (point.isOffFront ? "transparent" : ink));
    return { label, data, pointStyle, pointBackgroundColor, backgroundColor: ink, borderColor: ink, borderWidth: 2, pointRadius: tone === "plain" ? 4 : 6, clip: false };
  });
  const ends = points.flatMap((point) => point.interval ?? []);
  const reach = ends.length > 0 ? { suggestedMin: Math.min(...ends), suggestedMax: Math.max(...ends) } : { grace: "10%" };
  const scales = { x: axis(speedTitle, { beginAtZero: true, grace: "5%" }), y: axis(measure.title, { ...reach, ...measure.scale }) };
  const chart = configuration("scatter", { datasets: datasets.filter(({ data }) => data.length > 0) }, scales);
  const { plugins } = chart.options;
  plugins.legend.labels = { usePointStyle: true, boxHeight: 7 };
  plugins.tooltip = { callbacks: { label: ({ raw }) => `${raw.label}: ${figure(raw.x)}×, ${raw.y.toPrecision(4)}` } };
  plugins.pointLabels = { points: points.toSorted((a, b) => (b.tone === "good") - (a.tone === "good") || b.x - a.x) };
  return { ...chart, plugins: [pointLabels] };
}

// Accuracy where it was scored; otherwise the check's error.
function qualityOf(candidates) {
  const metric = candidates.find(({ result }) => result.accuracy)?.result.accuracy.metric;
  if (metric) {
    const scoreOf = ({ result: { accuracy } }) => (accuracy?.metric === metric ? accuracy : {});
    const scale = metric.includes("cosine") ? {} : { ticks: { format: { style: "percent", minimumFractionDigits: 0, maximumFractionDigits: 2 } } };
    const title = `${metric.replaceAll("_", " ")}, with its 95% interval`;
    return { name: "accuracy", title, of: (each) => scoreOf(each).value, intervalOf: (each) => scoreOf(each).ci95, scale };
  }
  const LEAST_ERROR = 1e-8;
  const errorOf = ({ result: { check } }) => {
    const errors = (check?.outputs ?? []).map((output) => output.relative_error).filter(Number.isFinite);
    return errors.length > 0 ? Math.max(LEAST_ERROR, ...errors) : undefined;
  };
  const tick = (value) => (value === LEAST_ERROR ? "≤1e-8" : Number.isInteger(Math.log10(value)) ? value.toExponential() : null);
  return { name: "error", title: "relative error; lower is better", of: errorOf, scale: { type: "logarithmic", ticks: { callback: tick } } };
}

// The model's size where the candidates differ in it; otherwise their memory.
function sizeOf(candidates) {
  const scale = { beginAtZero: true };
  if (new Set(candidates.map(({ bytes }) => bytes)).size > 1) return { name: "size", title: "model, MB", of: ({ bytes }) => bytes / 2 ** 20, scale };
  return { name: "memory", title: "peak memory, MB", of: ({ result }) => result.memory_kb?.peak_rss / 1024, scale };
}

function showTradeoffs(parent, { results, tuning }, base, ratios) {
  const candidates = [...ratios].map(([index, { value }]) => {
    const result = results[index];
    const bytes = tuning ? tuning.variants[result.variant].bytes : result.model.bytes;
    return { result, bytes, label: result.label, tone: result.tone, speed: 1 / value, isOffFront: tuning && !tuning.pareto_front.includes(index) };
  });
  const grid = add(parent, "div", "", "charts");
  for (const measure of [qualityOf(candidates), sizeOf(candidates)]) {
    if (candidates.filter((each) => Number.isFinite(measure.of(each))).length < 2) continue;
    const speedTitle = tuning ? "speed over the original's; the Pareto front is filled" : `speed over that of ${results[base].label}`;
    addChart(grid, `Speed against ${measure.name}`, () => tradeoffs(candidates, speedTitle, measure), 320);
  }
}

// A line for each candidate, and each prompt if there are several.
function ratesByDepth(results, key) {
  const prompts = new Set(results.map(({ generation }) => generation.prompt_tokens));
  const lines = Map.groupBy(results, ({ label, generation }) => (prompts.size > 1 ? `${label}, prompt of ${generation.prompt_tokens}` : label));
  const datasets = [...lines].map(([label, members], i) => {
    const data = members.map(({ generation }) => ({ x: generation.depth, y: generation[key] })).sort((a, b) => a.x - b.x);
    const isWrong = members.some(({ tone }) => tone === "bad");
    const ink = isWrong ? "bad" : SERIES_COLOURS[i % SERIES_COLOURS.length];
    return line(label + (isWrong ? TONE_WORDS.bad : ""), data, ink, { pointRadius: 3, borderDash: isWrong ? [4, 4] : [], clip: false });
  });
  return configuration("scatter", { datasets }, { x: axis("tokens already in the context"), y: axis("tokens a second", { beginAtZero: true }) });
}

function showRatesByDepth(parent, { results }) {
  const grid = add(parent, "div", "", "charts");
  for (const [title, key] of [["Decode", "decode_tokens_per_second"], ["Prefill", "prefill_tokens_per_second"]]) {
    const rated = results.filter(({ generation }) => generation?.[key]);
    if (new Set(rated.map(({ generation }) => generation.depth)).size > 1) addChart(grid, `${title} rate by depth`, () => ratesByDepth(rated, key), 280);
  }
}

function showLayers(parent, layers) {
  const percent = (share) => (share === undefined ? "" : `${figure(100 * share)}%`);
  const columns = [
    ["Operator", (layer) => layer.name],
    ["Type", (layer) => layer.type],
    ["Error at its output", (layer) => percent(layer.error), true],
    ["Its part of the model's error", (layer) => percent(layer.loss), true],
    ["Time in float", (layer) => time(layer.time_ms), true],
    ["Kept in float", (layer) => (layer.kept_in_float ? "yes" : "")],
  ];
  addChart(parent, "Each layer's error in the chosen variant", () => layerErrors(layers));
  addTable(parent, "Layers", "layers", columns, layers);
}

function showRivals(parent, stored) {
  const { results, comparisons = [], tuning, gate, winner } = stored;
  if (results.some((result) => result.generation)) return showRatesByDepth(parent, stored);
  if (comparisons.length === 0) return;
  const base = tuning?.original ?? (gate ? undefined : winner) ?? comparisons[0].a;
  const ratios = ratiosTo(base, stored);
  if (!tuning) showRatios(parent, "Time", "ratios", stored, ratios);
  showTradeoffs(parent, stored, base, ratios);
}

// The charts go between a report's tables and its fields.
function illustrate(report, stored) {
  showRivals(report.insertBefore(document.createElement("div"), report.querySelector("dl")), stored);
  if (stored.tuning?.layers.length) showLayers(report, stored.tuning.layers);
}
