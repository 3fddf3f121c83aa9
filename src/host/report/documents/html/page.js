
// Shows one result's details.

const MOST_OPERATORS = 2000;
const details = document.getElementById("details");
const resultRows = [...document.querySelectorAll("#results tbody tr")];
const sources = embedded("counts").flatMap((length, number) => Array.from({ length }, (_, index) => ({ id: `document-${number}`, index })));

function showRatios(title, results, comparisons, base) {
  const row = (index, ratio, interval) => ({ label: results[index].label, ratio, interval });
  const others = comparisons
    .filter((pair) => pair.a === base || pair.b === base)
    .map(({ a, b, ratio, ratio_ci95: [low, high] = [ratio, ratio] }) => (a === base ? row(b, ratio, [low, high]) : row(a, 1 / ratio, [1 / high, 1 / low])));
  others.sort((a, b) => a.ratio - b.ratio);
  if (others.length > 0) addChart(details, title, () => ratios([row(base, 1, [1, 1]), ...others]), 110 + 26 * others.length);
}

// Only results of one setting are compared, so these are the rivals of the one that is shown.
function showPartRatios({ results, comparisons = [] }, base) {
  for (const [part, title] of [["decode", "Decode time ratios"], ["prefill", "Prefill time ratios"]]) {
    const pairs = comparisons.filter((pair) => pair[part]).map((pair) => ({ a: pair.a, b: pair.b, ...pair[part] }));
    showRatios(title, results, pairs, base);
  }
}

function showGeneration({ generation }) {
  const { quality = {}, between_tokens_ms: gaps = {} } = generation;
  const rate = (tokens) => `${figure(tokens)} tokens/s`;
  const bandwidth = (bytes) => `${figure(bytes / 1e9)} GB/s`;
  const figures = [
    ["Time to first token", generation, "ttft_ms", time],
    ["Prefill", generation, "prefill_tokens_per_second", rate],
    ["Decode", generation, "decode_tokens_per_second", rate],
    ["Between tokens, median", gaps, "median", time],
    ["Between tokens, p90", gaps, "p90", time],
    ["Between tokens, p99", gaps, "p99", time],
    ["Between tokens, longest", gaps, "max", time],
    ["Sampling a token", generation, "sampling_ms", time],
    ["Tokenizing the prompt", generation, "tokenizing_ms", time],
    ["Weights read in decoding", generation, "weight_bytes_per_second", bandwidth],
    ["Memory bandwidth", generation, "memory_bytes_per_second", bandwidth],
    ["Cache", generation, "cache_bytes", (bytes) => `${figure(bytes / 2 ** 20)} MB`],
    ["Perplexity", quality, "perplexity", (value) => value.toFixed(2)],
    ["KL divergence", quality, "kl_divergence", figure],
    ["Top token agreement", quality, "top_token_agreement", (share) => `${figure(100 * share)}%`],
  ];
  const columns = [
    ["Figure", ([name]) => name],
    ["Value", ([, owner, key, words]) => words(owner[key]), true],
    ["95% interval", ([, owner, key, words]) => owner[`${key}_ci95`]?.map(words).join(" to "), true],
  ];
  const known = figures.filter(([, owner, key]) => typeof owner[key] === "number");
  if (known.length > 0) addTable(details, "Generation", "generation", columns, known);
  if (generation.text === undefined) return;
  add(details, "h3", "The text that came out");
  add(details, "pre", generation.text).id = "text";
}

function showFacts({ backend = {}, device = {}, latency_ms: latency, check, error, hint, warnings = [], notes = [] }) {
  const adapter = backend.adapter && backend.adapter.name + (backend.adapter.software ? " (SOFTWARE)" : "");
  const legs = Object.entries(backend.legs_ms ?? {}).map(([leg, ms]) => `${leg} ${time(ms)}`);
  const facts = [
    latency && `${latency.n} runs, from ${time(latency.min)} to ${time(latency.max)}`,
    backend.version && `${backend.engine} ${backend.version}`,
    [device.model, device.soc ?? device.cpu].filter(Boolean).join(", "),
    adapter,
    legs.join(", "),
    check?.against && `checked against ${check.against}`,
    check?.status === "differs" && check.reason,
  ];
  add(details, "p", facts.filter(Boolean).join(" · "), "faint");
  if (error) add(details, "p", hint ? `${error}\n${hint}` : error, "caution");
  for (const warning of warnings) add(details, "p", `${warning.message}\nRemedy: ${warning.remedy}`, "caution");
  for (const note of notes) add(details, "p", note, "faint");
}

function showPlan(result) {
  const { placement, executor } = result.plan;
  const workers = new Set(placement.map((segment) => segment.worker)).size;
  if ("time_ms" in placement[0]) addChart(details, `One run under the ${executor} executor`, () => timeline(result), 100 + 40 * workers);
  const columns = [
    ["Segment", (segment) => segment.index, true],
    ["Operators", (segment) => segment.operators],
    ["Backend", (segment) => segment.backend],
    ["Lane", (segment) => segment.worker, true],
    ["Precision", (segment) => segment.precision],
    ["Transfer", (segment) => time(segment.transfer_ms), true],
    ["Time", (segment) => time(segment.time_ms), true],
    ["Predicted", (segment) => time(segment.predicted_ms), true],
  ];
  addTable(details, "Placement", "placement", columns, placement.map((segment, index) => ({ ...segment, index })));
}

function showOperators({ operators }) {
  const columns = [
    ["#", (op) => op.index, true],
    ["Operator", (op) => op.name],
    ["Type", (op) => [op.type, ...op.fused].join("+") + (op.fallback ? " (fallback)" : "")],
    ["Time", (op) => time(op.time_ms), true],
    ["Share", (op) => `${(100 * op.share).toFixed(1)}%`, true],
    ["GFLOP/s", (op) => op.gflops && figure(op.gflops), true],
    ["Mapping", (op) => op.mapping],
    ["Kernel", (op) => op.kernels.join(", ")],
  ];
  const title = operators.length > MOST_OPERATORS ? `The slowest ${MOST_OPERATORS} of ${operators.length} operators` : "Operators";
  addTable(details, title, "operators", columns, operators.toSorted((a, b) => b.time_ms - a.time_ms).slice(0, MOST_OPERATORS));
}

function showTuning(stored) {
  const { tuning, results, comparisons = [] } = stored;
  const ratios = new Map(comparisons.filter((pair) => pair.a === tuning.original).map((pair) => [pair.b, pair.ratio]));
  const points = results.flatMap((result, index) => {
    if (!result.accuracy || !result.latency_ms) return [];
    const point = {
      label: result.label,
      speedup: 1 / (ratios.get(index) ?? 1),
      accuracy: result.accuracy.value,
      bytes: tuning.variants[result.variant].bytes,
      missed: result.check?.status === "differs" || result.accuracy.budget?.status === "missed",
      front: tuning.pareto_front.includes(index),
      chosen: index === stored.winner,
    };
    return [point];
  });
  if (points.length > 0) {
    const grid = add(details, "div", "", "charts");
    const metric = results[stored.winner ?? tuning.original].accuracy?.metric ?? "accuracy";
    addChart(grid, "Speed against accuracy", () => tradeoffs(points, metric, (point) => point.accuracy), 300);
    addChart(grid, "Speed against size", () => tradeoffs(points, "MB", (point) => point.bytes / 2 ** 20), 300);
  }
  const { layers } = tuning;
  if (layers.length === 0) return;
  const percent = (share) => (share === undefined ? "" : `${figure(100 * share)}%`);
  const columns = [
    ["Operator", (layer) => layer.name],
    ["Type", (layer) => layer.type],
    ["Error at its output", (layer) => percent(layer.error), true],
    ["Its part of the model's error", (layer) => percent(layer.loss), true],
    ["Time in float", (layer) => time(layer.time_ms), true],
    ["Kept in float", (layer) => (layer.kept_in_float ? "yes" : "")],
  ];
  addChart(details, "Each layer's error in the chosen variant", () => layerErrors(layers));
  addTable(details, "Layers", "layers", columns, layers.slice(0, MOST_OPERATORS));
}

function showInvocation({ command, folder, environment, date }, version) {
  const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const variables = Object.entries(environment).filter(([name]) => /^\w+$/.test(name));
  const words = [...variables.map(([name, value]) => `${name}=${quoted(value)}`), ...command.map(quoted)];
  add(details, "h3", "To reproduce it");
  add(details, "pre", `cd ${quoted(folder)}\n${words.join(" ")}`);
  add(details, "p", `Measured on ${date} by nnlap ${version}.`, "faint");
}

function show(row) {
  clear(details);
  resultRows.forEach((tr, index) => tr.classList.toggle("chosen", index === row));

  const stored = embedded(sources[row].id);
  const result = stored.results[sources[row].index];
  if (stored.tuning) showTuning(stored);
  else if (result.generation) showPartRatios(stored, sources[row].index);
  else if (stored.comparisons?.length) showRatios("Time ratios", stored.results, stored.comparisons, stored.winner ?? stored.comparisons[0].a);
  const [model, input, backend] = resultRows[row].cells;
  add(details, "h2", `${model.textContent}${result.generation ? ` at ${input.textContent}` : ""} on ${backend.textContent}`);
  showFacts(result);
  if (result.generation) showGeneration(result);
  const grid = add(details, "div", "", "charts");
  if (result.latency_ms?.histogram.counts.length) addChart(grid, result.generation ? "Whole generations" : "Latency", () => distribution(result));
  if (result.series?.runs_each) addChart(grid, "Run by run", () => runByRun(result));
  if (result.memory_kb?.by_phase) addChart(grid, "Memory after each phase", () => memoryByPhase(result));
  if (result.windows) addChart(details, "Under sustained load", () => overTime(result));
  if (result.plan?.placement && result.latency_ms) showPlan(result);
  if (result.operators) showOperators(result);
  if (stored.invocation) showInvocation(stored.invocation, stored.nnlap);
}

resultRows.forEach((tr, row) => onChoosing(tr, () => show(row)));
if (sources.length > 0) show(embedded(sources[0].id).winner ?? 0);
