
// Each function here turns part of a result into a configuration for Chart.js.

function distribution({ latency_ms: { histogram, median } }) {
  const unit = timeUnit(median);
  const [low, high] = histogram.range.map((end) => end / unit.ms);
  const width = (high - low) / histogram.counts.length;
  const data = histogram.counts.map((y, bin) => ({ x: low + (bin + 0.5) * width, y }));
  const beyond = histogram.above > 0 ? `; ${histogram.above} more above` : "";
  return configuration(
    "bar",
    { datasets: [{ data, backgroundColor: colour("first"), categoryPercentage: 1, barPercentage: 0.92 }] },
    {
      x: axis(unit.name + beyond, { type: "linear", grid: { display: false }, ticks: { maxTicksLimit: 7, maxRotation: 0 } }),
      y: axis("runs", { ticks: { precision: 0 } }),
    },
  );
}

function runByRun({ series, latency_ms: { median } }) {
  const unit = timeUnit(median);
  const points = (times) => times.map((ns, i) => ({ x: i * series.runs_each + 1, y: ns / 1e6 / unit.ms }));
  const datasets = [line(`median of ${series.runs_each}`, points(series.median_ns), "first")];
  if (series.runs_each > 1) datasets.push(line("longest", points(series.max_ns), "second", { showLine: false, pointRadius: 1, hidden: true }));
  return configuration("scatter", { datasets }, { x: axis("run", { ticks: { maxTicksLimit: 7, precision: 0 } }), y: axis(unit.name, { beginAtZero: true }) });
}

function overTime({ windows, latency_ms: { median } }) {
  const unit = timeUnit(median);
  const points = (key, divisor = 1) => windows.filter((w) => key in w).map((w) => ({ x: w.end_s, y: w[key] / divisor }));
  const datasets = [line("median", points("median_ms", unit.ms), "first")];
  const scales = { x: axis("seconds"), y: axis(unit.name, { beginAtZero: true }) };
  for (const [key, label, title, name] of [["celsius", "temperature", "°C", "second"], ["cpu_mhz", "clock", "MHz", "third"]]) {
    if (points(key).length === 0) continue;
    datasets.push(line(label, points(key), name, { yAxisID: key }));
    scales[key] = axis(title, { axis: "y", position: "right", grid: { display: false } });
  }
  return configuration("scatter", { datasets }, scales);
}

function memoryByPhase({ memory_kb: { by_phase: phases } }) {
  const bars = (label, key, name) => ({ label, data: Object.values(phases).map((use) => use[key] / 1024), backgroundColor: colour(name) });
  return configuration(
    "bar",
    { labels: Object.keys(phases).map((phase) => phase.replace("_", " ")), datasets: [bars("resident", "rss", "first"), bars("peak so far", "peak_rss", "second")] },
    { x: axis("", { grid: { display: false } }), y: axis("MB") },
  );
}

// Each row has a label, a ratio, and the ends of its interval.
function ratios(rows) {
  const ends = rows.flatMap((row) => row.interval);
  const wide = Math.max(...ends) > 5;
  return configuration(
    "bar",
    {
      labels: rows.map((row) => `${row.label}   ${figure(row.ratio)}×`),
      datasets: [
        { type: "line", label: "ratio", data: rows.map((row) => row.ratio), showLine: false, pointRadius: 4, backgroundColor: colour("ink") },
        { label: "95% interval", data: rows.map((row) => row.interval), backgroundColor: colour("first"), barThickness: 12 },
      ],
    },
    {
      x: axis(`time over that of ${rows[0].label}`, { type: wide ? "logarithmic" : "linear", beginAtZero: false, min: Math.min(...ends) * 0.95, ticks: { includeBounds: false, maxRotation: 0 } }),
      y: axis("", { grid: { display: false }, ticks: { autoSkip: false } }),
    },
    { indexAxis: "y" },
  );
}

function timeline({ plan: { placement }, latency_ms: { median } }) {
  const unit = timeUnit(median);
  const bar = (segment, from, length) => ({ y: `worker ${segment.worker}`, x: [from / unit.ms, (from + length) / unit.ms] });
  const style = { grouped: false, barThickness: 26, borderSkipped: false, borderWidth: 0.5, borderColor: colour("paper") };
  const backends = [...new Set(placement.map((segment) => segment.backend))];
  const datasets = backends.map((label, i) => ({
    label,
    data: placement.filter((s) => s.backend === label).map((s) => bar(s, s.start_ms, s.time_ms)),
    backgroundColor: colour(SERIES_COLOURS[i % SERIES_COLOURS.length]),
    ...style,
  }));
  datasets.push({ label: "transfer", data: placement.map((s) => bar(s, s.start_ms - s.transfer_ms, s.transfer_ms)), backgroundColor: colour("faint"), ...style });
  const labels = [...new Set(placement.map((segment) => `worker ${segment.worker}`))].sort();
  return configuration("bar", { labels, datasets }, { x: axis(unit.name, { min: 0 }), y: axis("", { grid: { display: false } }) }, { indexAxis: "y" });
}

// A point for each candidate whose accuracy is known. Filled ones are on the Pareto front of speed, accuracy and size.
function tradeoffs(points, title, valueOf) {
  const series = (label, name, belongs) => {
    const members = points.filter(belongs);
    return {
      label,
      data: members.map((point) => ({ x: point.speedup, y: valueOf(point), label: point.label })),
      borderColor: colour(name),
      backgroundColor: colour(name),
      pointBackgroundColor: members.map((point) => (point.front ? colour(name) : "transparent")),
      pointRadius: label === "chosen" ? 7 : 4,
    };
  };
  const datasets = [
    series("chosen", "third", (point) => point.chosen),
    series("within the budget", "first", (point) => !point.chosen && !point.missed),
    series("refused", "second", (point) => point.missed),
  ];
  const scales = { x: axis("speed over the original's; filled points are the Pareto front", { grace: "5%" }), y: axis(title, { grace: "5%" }) };
  const chart = configuration("scatter", { datasets: datasets.filter(({ data }) => data.length > 0) }, scales);
  chart.options.plugins.tooltip = { callbacks: { label: ({ raw }) => `${raw.label}: ${figure(raw.x)}×, ${raw.y.toPrecision(4)}` } };
  return chart;
}

function layerErrors(layers) {
  const bars = (label, name, kept) => ({
    label,
    data: layers.map((layer) => (layer.kept_in_float === kept ? 100 * layer.error : null)),
    backgroundColor: colour(name),
    grouped: false,
  });
  const datasets = [bars("quantised", "first", false), bars("kept in float", "third", true)];
  return configuration(
    "bar",
    { labels: layers.map((layer) => layer.name), datasets: datasets.filter(({ data }) => data.some((value) => value !== null)) },
    { x: axis("operators, in the graph's order", { ticks: { display: false }, grid: { display: false } }), y: axis("% of the signal") },
  );
}
