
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

function segmentTimeline({ plan: { placement }, latency_ms: { median } }) {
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
