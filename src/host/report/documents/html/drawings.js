
// A profile's timeline and graph. They are SVG, since Chart.js would take seconds over 10,000 operators.

// The first is for the backend with the most operators, so that the others stand out.
const OUTLINE_COLOURS = ["faint", "first", "fourth", "third", "ink"];

function addShape(parent, tag, attributes, text) {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const name in attributes) shape.setAttribute(name, attributes[name]);
  if (text !== undefined) shape.textContent = text;
  return shape;
}

const typeOf = (op) => [op.type, ...op.fused].join("+") + (op.mapping === "inserted" ? " (inserted)" : "");
const describeOperator = (op) => `${op.name} · ${typeOf(op)} · ${op.shown.time}, ${op.shown.share}${op.runner ? ` · ${op.runner}` : ""}`;

// Each entry has a text and the style of its swatch.
function addLegend(parent, entries) {
  const legend = add(parent, "p", "", "legend");
  for (const [text, style] of entries) {
    const entry = add(legend, "span");
    Object.assign(add(entry, "i").style, style);
    entry.append(text);
  }
}

// A drawing whose shapes have "data-row", over a line that describes the one under the pointer.
function addDrawing(parent, id, operators, height) {
  const drawing = addShape(add(parent, "div", "", "scroll"), "svg", { id, width: "100%", height, role: "img", "aria-label": id });
  const readout = add(parent, "p", "Point at an operator to see its name and time.", "readout faint");
  drawing.onpointerover = ({ target }) => {
    if (target.dataset.row) readout.textContent = describeOperator(operators[target.dataset.row]);
  };
  return drawing;
}

// A profiler that tells no start times still tells the order.
function showTimeline(parent, { operators, operator_types: types }) {
  const hasStarts = operators.every((op) => op.start_ms !== undefined);
  let elapsed = 0;
  const starts = operators.map((op) => (hasStarts ? op.start_ms : (elapsed += op.time_ms) - op.time_ms));
  const end = operators.reduce((latest, op, row) => Math.max(latest, starts[row] + op.time_ms), 0);
  if (!(end > 0)) return;
  add(parent, "h3", hasStarts ? "Timeline of one run" : "Timeline of one run, with the operators end to end, since not all have start times");

  const inks = new Map(types.slice(0, SERIES_COLOURS.length).map(({ type }, i) => [type, `var(--${SERIES_COLOURS[i]})`]));
  const entries = [...inks, ...(types.length > inks.size ? [["others", "var(--faint)"]] : [])];
  addLegend(parent, entries.map(([type, background]) => [type, { background }]));

  const lanes = [...new Set(operators.map((op) => op.runner))];
  const pitch = lanes.length > 1 ? 50 : 40;
  const drawing = addDrawing(parent, "timeline", operators, lanes.length * pitch + 18);
  const percent = (ms) => `${(100 * ms) / end}%`;
  if (lanes.length > 1) lanes.forEach((lane, i) => addShape(drawing, "text", { y: i * pitch + 11 }, lane));
  operators.forEach((op, row) => {
    const fill = inks.get(op.type + (op.mapping === "inserted" ? " (inserted)" : "")) ?? "var(--faint)";
    const y = (lanes.indexOf(op.runner) + 1) * pitch - 35;
    const className = op.time_ms > end / 300 ? "wide" : "";
    addShape(drawing, "rect", { x: percent(starts[row]), y, width: percent(Math.max(op.time_ms, 0)), height: 32, fill, class: className, "data-row": row });
  });
  for (const [part, anchor] of [[0, "start"], [0.5, "middle"], [1, "end"]])
    addShape(drawing, "text", { x: `${100 * part}%`, y: lanes.length * pitch + 12, "text-anchor": anchor }, part === 0 ? "0" : time(part * end));
}

// Each operator's column, and its level within that. One goes just after what feeds it, but not far
// behind those that ran before it, so that side branches stay near their users.
function layOutGraph(operators) {
  const [MOST_LEVELS, MOST_BEHIND] = [5, 6];
  const heights = [];
  const places = [];
  operators.forEach(({ after }, row) => {
    if (!after) return;
    const feeders = after.map((feeder) => places[feeder]).filter(Boolean);
    let column = feeders.reduce((least, feeder) => Math.max(least, feeder.column + 1), Math.max(0, heights.length - (feeders.length > 0 ? MOST_BEHIND : 1)));
    while (heights[column] >= MOST_LEVELS) ++column;
    heights[column] = (heights[column] ?? 0) + 1;
    places[row] = { column, level: heights[column] - 1 };
  });
  return { places, heights };
}

// From the right of one box to the left of another. An edge that passes a column bows around it.
function edgePath(from, to, { width, height, gap }) {
  const [x1, y1, x2, y2] = [from.x + width, from.y + height / 2, to.x, to.y + height / 2];
  if (x2 - x1 < 2 * gap) return `M${x1} ${y1}L${x2} ${y2}`;
  const lane = Math.max(y1, y2) + height / 2 + gap / 4;
  return `M${x1} ${y1}L${x1 + gap / 2} ${lane}H${x2 - gap / 2}L${x2} ${y2}`;
}

// The columns wrap like lines of text, so that a deep network fits the page.
function showGraph(parent, { operators }) {
  if (!operators.some((op) => op.after?.length)) return;
  const MOST_LABELLED = 400;
  const isLabelled = operators.length <= MOST_LABELLED;
  const box = isLabelled ? { width: 76, height: 22, gap: 14 } : { width: 10, height: 10, gap: 6 };
  const apart = operators.filter((op) => !op.after).length;
  add(parent, "h3", `The graph, read like lines of text${apart > 0 ? `, without ${apart} kernels that stand for no operator` : ""}`);
  const runners = [...Map.groupBy(operators, (op) => op.runner)].sort(([, a], [, b]) => b.length - a.length).map(([runner]) => runner);
  const strokeOf = (runner) => `stroke: var(--${OUTLINE_COLOURS[runners.indexOf(runner) % OUTLINE_COLOURS.length]}); stroke-width: ${runner === runners[0] ? 1 : 2}`;
  const slowest = operators.filter((op) => op.after).reduce((a, b) => (b.time_ms > a.time_ms ? b : a));
  const heat = { background: "linear-gradient(to right, var(--paper), var(--heat))", width: "60px", outline: "1px solid var(--rule)" };
  const outlines = runners.map((runner, i) => [runner, { outline: `2px solid var(--${OUTLINE_COLOURS[i % OUTLINE_COLOURS.length]})` }]);
  addLegend(parent, [[`time, up to ${slowest.shown.time}`, heat], ...(runners.length > 1 ? outlines : [])]);

  const { places, heights } = layOutGraph(operators);
  const [pitch, rise] = [box.width + box.gap, box.height + box.gap / 2];
  const perLine = Math.max(2, Math.floor((parent.clientWidth - 2 * box.gap) / pitch));
  const tops = [2];
  for (let first = 0; first < heights.length; first += perLine)
    tops.push(tops.at(-1) + rise * Math.max(...heights.slice(first, first + perLine)) + box.gap);
  const spots = places.map(({ column, level }) => {
    const line = Math.floor(column / perLine);
    return { line, x: box.gap + (column % perLine) * pitch, y: tops[line] + level * rise };
  });

  const edges = operators.flatMap(({ after = [] }, row) =>
    after.filter((feeder) => places[feeder]?.column < places[row].column).map((feeder) => {
      const [from, to] = [spots[feeder], spots[row]];
      if (from.line === to.line) return edgePath(from, to, box);
      return edgePath(from, { x: box.gap + perLine * pitch, y: from.y }, box) + edgePath({ x: -box.width, y: to.y }, to, box);
    }),
  );
  const drawing = addDrawing(parent, "graph", operators, tops.at(-1));
  addShape(drawing, "path", { d: edges.join("") });
  const { width, height } = box;
  operators.forEach((op, row) => {
    if (!op.after) return;
    const { x, y } = spots[row];
    const warmth = Math.max(op.time_ms / slowest.time_ms, 0) || 0;
    const style = `fill: color-mix(in srgb, var(--heat) ${Math.round(100 * warmth)}%, var(--paper)); ${strokeOf(op.runner)}`;
    addShape(drawing, "rect", { x, y, width, height, rx: 3, style, "data-row": row });
    if (isLabelled) addShape(drawing, "text", { x: x + width / 2, y: y + 15, class: "label" }, op.type.length > 11 ? `${op.type.slice(0, 10)}…` : op.type);
  });
}
