
// Adds the charts to a report, and shows the details of the result that the reader chooses.

const details = document.getElementById("details");
const overview = document.getElementById("overview");
const index = embedded("index");
const documents = new Map();

// A document is parsed only when it is shown.
function documentAt(number) {
  if (!documents.has(number)) documents.set(number, embedded(`document-${number}`));
  return documents.get(number);
}

function addTemplate(parent, id) {
  const content = document.getElementById(id)?.content;
  if (!content?.hasChildNodes()) return null;
  const box = add(parent, "div", "", "report");
  box.append(content.cloneNode(true));
  for (const table of box.querySelectorAll("table")) makeSortable(table);
  return box;
}

function showFaults(parent, { check, error, hint }) {
  if (error) add(parent, "p", hint ? `${error}\n${hint}` : error, "caution bad");
  for (const { name, status, reason } of check?.outputs ?? []) {
    if (status === "differs") add(parent, "p", `Output '${name}' differs: ${reason}`, "caution bad");
  }
}

function showWarnings(parent, { warnings = [], notes = [] }) {
  for (const warning of warnings) add(parent, "p", `${warning.message}\nRemedy: ${warning.remedy}`, "caution");
  for (const note of notes) add(parent, "p", note, "faint");
}

function showTiming(parent, result) {
  const grid = add(parent, "div", "", "charts");
  if (result.latency_ms?.histogram.counts.length) addChart(grid, result.generation ? "Whole generations" : "Latency", () => distribution(result));
  if (result.series?.runs_each) addChart(grid, "Run by run", () => runByRun(result));
  if (result.memory_kb?.by_phase) addChart(grid, "Memory after each phase", () => memoryByPhase(result));
  if (result.windows) addChart(parent, "Under sustained load", () => overTime(result));
  const { placement: segments = [], executor } = result.plan ?? {};
  if (!result.latency_ms || segments[0]?.time_ms === undefined) return;
  const lanes = new Set(segments.map((segment) => segment.worker)).size;
  addChart(parent, `One run under the ${executor} executor`, () => segmentTimeline(result), 100 + 40 * lanes);
}

// Only results of one setting are compared, so these are the rivals of the one that is shown.
function showGeneration(parent, stored, number) {
  for (const [part, title] of [["decode", "Decode time"], ["prefill", "Prefill time"]])
    showRatios(parent, title, `${part}-ratios`, stored, ratiosTo(number, stored, part));
  const { text } = stored.results[number].generation;
  if (text === undefined) return;
  add(parent, "h3", "The text that came out");
  add(parent, "pre", text).id = "text";
}

function showInvocation(parent, { command, folder, environment, date }, version) {
  const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const variables = Object.entries(environment).filter(([name]) => /^\w+$/.test(name));
  const words = [...variables.map(([name, value]) => `${name}=${quoted(value)}`), ...command.map(quoted)];
  add(parent, "h3", "To reproduce it");
  add(parent, "pre", `cd ${quoted(folder)}\n${words.join(" ")}`);
  add(parent, "p", `Measured on ${date} by nnlap ${version}.`, "faint");
}

function showResult(number) {
  const { document: source, result: place, title } = index[number];
  const stored = documentAt(source);
  const result = stored.results[place];
  for (const row of choices) row.classList.toggle("chosen", Number(row.dataset.result) === number);
  clear(details);
  if (index.length > 1) add(add(details, "h2", title), "small", " Choose a row above to see another.");
  showFaults(details, result);
  if (result.operators?.length) {
    showProfile(details, result);
    add(details, "h2", "Timing, without the profiler");
  }
  addTemplate(details, `screen-${number}`);
  showWarnings(details, result);
  if (result.generation) showGeneration(details, stored, place);
  showTiming(details, result);
  const race = add(details, "div");
  const report = addTemplate(race, `overview-${source}`);
  if (report) {
    race.prepend(add(race, "h2", "Among the results of its command"));
    illustrate(report, stored);
  }
  if (stored.invocation) showInvocation(details, stored.invocation, stored.nnlap);
}

const choices = [...document.querySelectorAll("#results tr[data-result], #overview tr[data-result]")];
for (const row of choices) {
  onChoosing(row, () => {
    showResult(Number(row.dataset.result));
    details.scrollIntoView({ behavior: "smooth" });
  });
}
// These cells hold only nnlap's own words.
for (const cell of document.querySelectorAll("#matrix td.number")) {
  cell.classList.toggle("bad", /WRONG|failed/.test(cell.textContent));
  cell.classList.toggle("caution", /unchecked|interrupted/.test(cell.textContent));
}
if (overview) illustrate(overview, documentAt(0));
if (index.length > 0) showResult((overview && documentAt(0).winner) ?? Number(choices[0]?.dataset.result ?? 0));
