
// A profile: what to do, then where the time goes. Each time and share comes as text too, in `shown`,
// with no more digits than the profiler's clock has.

const MOST_TYPES = 12;
const FIRST_OPERATORS = 200;

function showAdvice(parent, advice) {
  add(parent, "h3", "What to try, by the time at stake");
  const list = Object.assign(add(parent, "ol"), { id: "advice" });
  for (const { message, shown } of advice) {
    const item = add(list, "li");
    add(item, "strong", `${shown.time}, ${shown.share}. `);
    item.append(message);
  }
}

function showTypes(parent, types) {
  const rows = types.slice(0, MOST_TYPES).map(({ type, count, time_ms, shown }) => ({ label: `${type} × ${count}`, value: time_ms, text: `${shown.time}, ${shown.share}` }));
  addBars(parent, types.length > MOST_TYPES ? `Time by type: the slowest ${MOST_TYPES} of ${types.length}` : "Time by type", "types", rows);
}

// A module's contents are built when it is first opened.
function showModules(parent, { modules, operators }) {
  const top = { name: "", children: [] };
  const path = [top];
  for (const module of modules) {
    path[module.depth + 1] = { ...module, children: [] };
    path[module.depth].children.push(path[module.depth + 1]);
  }
  const rowsOf = Map.groupBy(operators, (op) => op.module);
  const addRow = (within, tag, label, { share, shown }) => {
    const row = add(within, tag, "", "branch");
    row.style.setProperty("--share", `${100 * Math.min(share, 1)}%`);
    add(row, "span", label);
    add(row, "span", `${shown.time}, ${shown.share}`, "number");
  };
  const fill = (within, module) => {
    const members = [...module.children, ...(rowsOf.get(module.name) ?? [])];
    for (const member of members.sort((a, b) => b.time_ms - a.time_ms)) {
      if (!member.children) {
        addRow(within, "div", `${typeOf(member)}  ${member.shown.name ?? member.name}`, member);
        continue;
      }
      const branch = add(within, "details");
      addRow(branch, "summary", member.name.slice(module === top ? 0 : module.name.length + 1), member);
      branch.addEventListener("toggle", () => fill(branch, member), { once: true });
    }
  };
  const box = add(parent, "div");
  add(box, "h3", "Time by module");
  const tree = Object.assign(add(box, "div", "", "scroll"), { id: "modules" });
  fill(tree, top);
  if (top.children.length <= 3) tree.firstChild.open = true;
}

// Points for the operators that multiply, under the roof of the device's peak rate and bandwidth.
function roofline(rated, { gflops: peak, gb_per_second: bandwidth }) {
  const points = rated.map((op) => ({ x: (2 * op.macs) / op.bytes, y: op.gflops, op }));
  const ridge = peak / bandwidth;
  const [least, most] = points.reduce(([low, high], { x }) => [Math.min(low, x), Math.max(high, x)], [ridge, ridge]);
  const roof = [least / 2, ridge, most * 2].map((x) => ({ x, y: Math.min(peak, x * bandwidth) }));
  const byType = [...Map.groupBy(points.toSorted((a, b) => b.op.time_ms - a.op.time_ms), ({ op }) => op.type)];
  const datasets = byType.map(([label, data], i) => {
    const ink = colour(SERIES_COLOURS[i] ?? "faint");
    return { label, data, borderColor: ink, backgroundColor: `${ink}70`, pointRadius: data.map(({ op }) => 2.5 + 22 * Math.sqrt(Math.min(op.share, 0.4))) };
  });
  datasets.push(line("roof", roof, "ink", { pointRadius: 0, pointHitRadius: 0 }));
  const ticks = { maxRotation: 0, callback: (value) => (/^[125]e/.test(value.toExponential(6).replace(".000000", "")) ? value : null) };
  const chart = configuration("scatter", { datasets }, {
    x: axis("FLOP for each byte; a point's area is its time", { type: "logarithmic", min: least / 2, max: most * 2, ticks: { ...ticks, includeBounds: false } }),
    y: axis("GFLOP/s", { type: "logarithmic", suggestedMax: peak * 1.5, ticks }),
  });
  chart.options.plugins.tooltip = { callbacks: { label: ({ raw: { op } }) => op && `${op.shown.name ?? op.name}: ${op.shown.rate}, ${op.shown.time}` } };
  return chart;
}

function showOperators(parent, operators, most) {
  const columns = [
    ["#", (op) => op.index, true],
    ["Operator", (op) => op.shown.name ?? op.name],
    ["Type", typeOf],
    ["Time", (op) => op.shown.time, true],
    ["Share", (op) => op.shown.share, true],
    ["Rate", (op) => op.shown.rate, true],
    ["Of the roof", (op) => op.shown.roof, true],
    ["Runs on", (op) => op.runner],
    ["Mapping", (op) => (op.mapping === "exact" ? "" : op.mapping)],
    ["Kernel", (op) => op.kernels.filter((kernel) => kernel !== op.name).join(", ")],
  ];
  const slowest = operators.toSorted((a, b) => b.time_ms - a.time_ms).slice(0, most);
  const title = operators.length > most ? `The slowest ${most} of ${operators.length} operators` : "Operators";
  const { rows } = addTable(parent, title, "operators", columns, slowest).tBodies[0];
  slowest.forEach((op, row) => (rows[row].title = op.name));
  if (operators.length <= most) return;
  add(parent, "button", "Show all").onclick = () => {
    clear(parent);
    showOperators(parent, operators, Infinity);
  };
}

function showProfile(parent, result) {
  const { operators, operator_types: types, modules, advice, profile, backend } = result;
  const hasFallback = operators.some((op) => op.fallback);
  for (const op of operators) {
    const runner = op.backend ?? (hasFallback ? `${backend.engine}:${backend.variant}` : "");
    op.runner = op.fallback ? `fallback from ${runner}` : runner;
  }
  const { shown, overhead, runs } = profile;
  const cost = overhead ? ` With the profiler on, a run takes ${figure(overhead.ratio)} times as long.` : "";
  add(parent, "p", `The profile is of ${runs} runs of ${shown.time}, of which ${shown.outside} lies outside any operator.${cost}`, "faint");
  if (advice) showAdvice(parent, advice);
  const grid = add(parent, "div", "", "charts");
  showTypes(grid, types);
  if (modules) showModules(grid, result);
  showTimeline(parent, result);
  const rated = operators.filter((op) => op.gflops > 0 && op.bytes > 0);
  if (profile.roofline && rated.length > 0) {
    addChart(parent, "Roofline", () => roofline(rated, profile.roofline), 340);
    const roof = `The roof was measured: ${figure(profile.roofline.gflops)} GFLOP/s in f32, and ${figure(profile.roofline.gb_per_second)} GB/s from main memory.`;
    add(parent, "p", `${roof} A point can lie above the roof if its data stays in a cache, or if it computes in int8 or bf16 or by Winograd's method.`, "readout faint");
  }
  showGraph(parent, result);
  showOperators(add(parent, "div"), operators, FIRST_OPERATORS);
  const rowless = Object.entries(profile.without_kernel).map(([type, count]) => `${count} ${type}`);
  if (rowless.length > 0) add(parent, "p", `No row, since they were fused, removed, not run or too quick: ${rowless.join(", ")}.`, "readout faint");
}
