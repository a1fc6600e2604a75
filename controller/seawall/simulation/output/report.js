// Draws `plots` (see plots.py). Time is plain seconds on a linear axis, so the browser's time zone plays no part.
const MARGIN = {l: 96, r: 44, t: 24, b: 44};
const TITLE_HEIGHT = 34, LANE_HEIGHT = 16, TALL = 170, SHORT = 110;
const GRID = "#eaeef2", MOST_DOTS = 200, TICK_WIDTH = 100, BUTTONS = [["toImage", "zoom2d", "pan2d"]];
const TICK_STEPS = [1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10800, 21600, 43200]
  .concat([1, 2, 7, 14, 28, 91].map(days => days * 86400));
const dated = plots.start !== null;
const places = [...document.querySelectorAll(".chart")];
const tip = document.querySelector("#tip");
let view = [0, plots.duration];

// Plotly reads tags and entities in any text that it shows.
const plain = text => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const figure = value => value === null ? "no data" : value.toLocaleString("en-US", {maximumSignificantDigits: 5});
const linesOf = chart => chart.panels.flatMap(panel => panel.lines);

function when(second) {
  if (dated) return new Date((plots.start + second) * 1000).toISOString().slice(0, 19).replace("T", " ") + " UTC";
  const counts = {d: second / 86400, h: second / 3600 % 24, m: second / 60 % 60, s: second % 60};
  return Object.entries(counts).map(([unit, count]) => count >= 1 ? Math.floor(count) + unit : "").join("") || "0s";
}

function ticks(pixels) {
  const step = TICK_STEPS.find(each => each * pixels / (view[1] - view[0]) >= TICK_WIDTH) ?? TICK_STEPS.at(-1);
  const origin = plots.start ?? 0, tickvals = [];
  for (let time = Math.ceil((origin + view[0]) / step) * step; time <= origin + view[1]; time += step) {
    tickvals.push(time - origin);
  }
  return {tickvals, ticktext: tickvals.map(second => when(second).replace(" ", "<br>"))};
}

// The row of a step function that holds at a second.
function rowAt(steps, second) {
  let low = 0, high = steps.seconds.length;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (steps.seconds[middle] <= second) low = middle; else high = middle;
  }
  return low;
}

// Of the rows in view, those that a column of pixels can show: its first, lowest, highest and last.
// Zooming in picks again, down to every single row.
function visibleRows(steps, values, pixels) {
  const rows = [], last = rowAt(steps, view[1]);
  const column = row => Math.floor((steps.seconds[row] - view[0]) / (view[1] - view[0]) * pixels);
  for (let row = rowAt(steps, view[0]); row <= last; row++) {
    const first = row;
    let lowest = row, highest = row;
    while (row < last && column(row + 1) === column(first)) {
      row++;
      if (values[row] < values[lowest]) lowest = row;
      if (values[row] > values[highest]) highest = row;
    }
    rows.push(...[...new Set([first, lowest, highest, row])].sort((a, b) => a - b));
  }
  return rows;
}

// A value holds until a gap begins. A filled line drops to 0 in a gap, or plotly would fill across it.
function points(line, values, pixels, filled) {
  const x = [], y = [];
  const add = (second, value) => { x.push(second); y.push(value); };
  let held = null;
  for (const row of visibleRows(line, values, pixels)) {
    const second = line.seconds[row];
    if (values[row] === null && held !== null) add(second, held);
    held = values[row];
    add(second, held ?? (filled ? 0 : null));
  }
  if (held !== null) add(view[1], held);
  return {x, y};
}

function* traces(panel, pixels) {
  const shown = panel.lines.filter(line => !line.hidden), stacked = shown.filter(line => line.style === "stacked");
  const times = stacked.flatMap(line => visibleRows(line, line.values, pixels).map(row => line.seconds[row]));
  const x = [...new Set([...times, view[1]])].sort((a, b) => a - b);
  for (const line of [...stacked, ...shown.filter(each => each.style !== "stacked").reverse()]) {
    const common = {name: plain(line.name), mode: "lines"};
    const pen = {shape: "hv", color: line.colour, width: {main: 2, area: 1, stacked: 1}[line.style] ?? 1.5};
    if (line.style === "stacked") {
      yield {...common, x, y: x.map(second => line.values[rowAt(line, second)]), stackgroup: "all", line: pen};
      continue;
    }
    if (line.meanOver) {
      const edge = {...common, line: {...pen, width: 0}};
      yield {...edge, ...points(line, line.lows, pixels, true)};
      yield {...edge, ...points(line, line.highs, pixels, true), fill: "tonexty", fillcolor: "rgba(87,96,106,0.3)"};
    }
    const area = line.style === "area" ? {fill: "tozeroy", fillcolor: "rgba(87,96,106,0.16)"} : null;
    const dash = line.style === "dashed" ? "dash" : "solid";
    yield {...common, ...points(line, line.values, pixels, area), ...area, line: {...pen, dash}};
    const dots = line.reasons?.seconds.filter(second => second >= view[0] && second <= view[1]);
    if (dots?.length <= MOST_DOTS) {
      const y = dots.map(second => line.values[rowAt(line, second)]);
      yield {...common, x: dots, y, mode: "markers", marker: {color: line.colour, size: 6}};
    }
  }
}

// A band has a named lane of its own above the panels, and a faint shadow across them.
function bandShapes(band, bottom, top, floor, pixels) {
  const thinnest = (view[1] - view[0]) / pixels;
  const spans = band.spans.filter(([start, end]) => end > view[0] && start < view[1])
    .map(([start, end]) => [Math.max(start, view[0]), Math.min(Math.max(end, start + thinnest), view[1])]);
  const shape = (y0, y1, opacity) => ({
    type: "path", path: spans.map(([x0, x1]) => `M${x0},${y0}L${x1},${y0}L${x1},${y1}L${x0},${y1}Z`).join(""),
    yref: "paper", layer: "below", line: {width: 0}, fillcolor: band.colour, fillrule: "nonzero", opacity,
  });
  return spans.length ? [shape(bottom, top, 0.8), shape(0, floor, 0.08)] : [];
}

function draw(chart, place) {
  const pixels = place.clientWidth - MARGIN.l - MARGIN.r;
  const heights = chart.panels.map((_, number) => number < 2 ? TALL : SHORT);
  const panelsTop = heights.reduce((sum, height) => sum + height + TITLE_HEIGHT, 0);
  const total = panelsTop + chart.bands.length * LANE_HEIGHT;
  const label = {x: 0, xref: "paper", yref: "paper", showarrow: false};
  const layout = {
    height: total + MARGIN.t + MARGIN.b,
    width: place.clientWidth,
    margin: {...MARGIN, autoexpand: false},
    font: {family: "system-ui, sans-serif", size: 12, color: "#1f2328"},
    showlegend: false,
    hovermode: false,
    xaxis: {
      ...ticks(pixels), range: [...view], minallowed: 0, maxallowed: plots.duration, tickangle: 0, ticks: "outside",
      anchor: `y${chart.panels.length}`, gridcolor: GRID, zeroline: false,
    },
    shapes: [],
    annotations: [],
  };
  chart.bands.forEach((band, number) => {
    const top = (total - number * LANE_HEIGHT) / total, bottom = top - (LANE_HEIGHT - 4) / total;
    layout.shapes.push(...bandShapes(band, bottom, top, (panelsTop - TITLE_HEIGHT) / total, pixels));
    layout.annotations.push({...label, text: band.name, y: (top + bottom) / 2, xanchor: "right", yanchor: "middle"});
  });
  const data = [];
  let top = panelsTop - TITLE_HEIGHT;
  chart.panels.forEach((panel, index) => {
    layout[`yaxis${index + 1}`] = {
      domain: [(top - heights[index]) / total, top / total], rangemode: "tozero", gridcolor: GRID, fixedrange: true,
      ...(chart.sameScale && index ? {matches: "y"} : {}),
    };
    const text = `<b>${plain(panel.title)}</b>`;
    layout.annotations.push({...label, text, y: top / total, xanchor: "left", yanchor: "bottom"});
    for (const trace of traces(panel, pixels)) data.push({...trace, yaxis: `y${index + 1}`});
    top -= heights[index] + TITLE_HEIGHT;
  });
  const config = {displaylogo: false, doubleClick: false, showTips: false, modeBarButtons: BUTTONS};
  return Plotly.react(place, data, layout, config);
}

const drawAll = () => Promise.all(plots.charts.map((chart, index) => draw(chart, places[index])));

// Every chart shows the same stretch of time.
function zoom(start, end) {
  view = [Math.max(0, start), Math.min(plots.duration, Math.max(end, start + 1))];
  return drawAll();
}

// Users' text reaches the legend and the tip only as text nodes.
function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), {textContent: text, className});
}

function swatch(colour, text) {
  const entry = element("span", text, "entry");
  entry.style.setProperty("--colour", colour);
  return entry;
}

function legend(chart) {
  const box = element("p", "", "legend"), named = new Map(linesOf(chart).map(line => [line.name, line]));
  for (const {name, colour} of named.values()) {
    const entry = box.appendChild(swatch(colour, name));
    entry.addEventListener("click", () => {
      const hidden = entry.classList.toggle("off");
      for (const line of linesOf(chart)) if (line.name === name) line.hidden = hidden;
      drawAll();
    });
  }
  const means = new Set(linesOf(chart).filter(line => line.meanOver).map(line => `${line.name} (${line.meanOver})`));
  if (means.size) {
    const text = `Too long to keep whole, so drawn as means, shaded from lowest to highest: ${[...means].join(", ")}.`;
    box.append(element("span", text, "quiet"));
  }
  return box;
}

function* describe(chart, second) {
  const bands = chart.bands.filter(band => band.spans.some(([start, end]) => start <= second && second < end));
  yield element("b", [when(second), ...bands.map(band => band.name)].join(" · "));
  for (const panel of chart.panels) {
    yield element("div", panel.title, "panel");
    for (const line of panel.lines) {
      const row = rowAt(line, second), value = line.values[row];
      const range = line.meanOver && value !== null
        ? ` (mean of ${line.meanOver}; ${figure(line.lows[row])} to ${figure(line.highs[row])})` : "";
      yield swatch(line.colour, `${line.name}: ${figure(value)}${range}`);
      // A cause that began with the reason, or before it, would only say the same again.
      let told = -1;
      for (const steps of [line.reasons, line.causes].filter(Boolean)) {
        const at = rowAt(steps, second), since = steps.seconds[at], text = steps.texts[steps.values[at]];
        if (text && since > told) yield element("div", `Since ${when(since)}: ${text}`, "why");
        told = since;
      }
    }
  }
}

function point(chart, place, event) {
  const box = place.getBoundingClientRect();
  const share = (event.clientX - box.left - MARGIN.l) / (box.width - MARGIN.l - MARGIN.r);
  tip.hidden = share < 0 || share > 1;
  if (tip.hidden) return;
  tip.replaceChildren(...describe(chart, Math.floor(view[0] + share * (view[1] - view[0]))));
  const left = event.clientX > innerWidth / 2 ? event.clientX - tip.offsetWidth - 16 : event.clientX + 16;
  tip.style.left = `${Math.max(0, left)}px`;
  tip.style.top = `${Math.max(0, Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4))}px`;
}

for (const line of plots.charts.flatMap(linesOf)) {
  for (const steps of [line, line.reasons, line.causes].filter(Boolean)) {
    let milliseconds = 0;
    steps.seconds = steps.gaps.map(gap => (milliseconds += Math.round(gap * 1000)) / 1000);
  }
}
plots.charts.forEach((chart, index) => places[index].before(legend(chart)));
drawAll().then(() => plots.charts.forEach((chart, index) => {
  const place = places[index];
  place.on("plotly_relayout", () => zoom(...place.layout.xaxis.range));
  place.on("plotly_doubleclick", () => zoom(0, plots.duration));
  place.addEventListener("mousemove", event => point(chart, place, event));
  place.addEventListener("mouseleave", () => { tip.hidden = true; });
}));
addEventListener("resize", drawAll);
