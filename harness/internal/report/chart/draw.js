// Draws each figure's JSON (see chart.go) with Chart.js, in the page's colours.
"use strict";
(() => {
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();
  const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 3 });
  const shorten = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);
  const font = "11px system-ui, sans-serif";

  // Strokes on a tile of 8 by 8 pixels.
  const rising = [[-1, 9, 9, -1]], falling = [[-1, -1, 9, 9]], level = [[0, 4, 8, 4]], upright = [[4, 0, 4, 8]];
  const looks = {
    0: { colour: "series-0", dash: [], marker: "circle", hatch: [] },
    1: { colour: "series-1", dash: [7, 3], marker: "triangle", hatch: rising },
    2: { colour: "series-2", dash: [2, 3], marker: "rect", hatch: [[3, 4, 5, 4]] },
    3: { colour: "series-3", dash: [9, 3, 2, 3], marker: "rectRot", hatch: falling },
    4: { colour: "series-4", dash: [14, 4], marker: "star", hatch: upright },
    5: { colour: "series-5", dash: [4, 6], marker: "cross", hatch: level },
    6: { colour: "series-6", dash: [9, 3, 2, 3, 2, 3], marker: "rectRounded", hatch: [...level, ...upright] },
    7: { colour: "series-7", dash: [1, 6], marker: "dash", hatch: [[2, 2, 6, 6], [2, 6, 6, 2]] },
    good: { colour: "series-2", dash: [], marker: "rect", hatch: [], size: 4 },
    warning: { colour: "series-1", dash: [7, 3], marker: "triangle", hatch: rising },
    bad: { colour: "fail", dash: [2, 3], marker: "crossRot", hatch: [...rising, ...falling], size: 5 },
    faint: { colour: "muted", dash: [2, 3], marker: "circle", hatch: [], size: 0.8 },
    pointer: { colour: "text", dash: [], marker: "triangle", hatch: [], size: 4 },
  };

  function hatching(look) {
    const tile = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
    const pen = tile.getContext("2d");
    pen.fillStyle = colour("card");
    pen.fillRect(0, 0, 8, 8);
    pen.fillStyle = pen.strokeStyle = colour(look.colour);
    pen.globalAlpha = look.hatch.length ? 0.22 : 0.45;
    pen.fillRect(0, 0, 8, 8);
    pen.globalAlpha = 0.85;
    for (const [x0, y0, x1, y1] of look.hatch) {
      pen.moveTo(x0, y0);
      pen.lineTo(x1, y1);
    }
    pen.stroke();
    return pen.createPattern(tile, "repeat");
  }

  // A list's values are its indexes as text, because two of its labels may be equal.
  const place = (axis, value) => (axis.labels ? String(value) : value);

  function describe(axis, value) {
    if (axis.labels) return axis.labels[value];
    if (axis.scale === "nines") return Number((100 - 100 / 10 ** value).toFixed(Math.ceil(value))) + "%";
    return number(value);
  }

  function dataset(spec, series, index) {
    const look = looks[series.look], ink = colour(look.colour);
    const common = {
      label: shorten(series.name, 36), order: -index, borderColor: ink, backgroundColor: ink,
      data: series.points.map(([x, y, end]) => ({ x: series.shape === "spans" ? [x, end] : place(spec.x, x), y: place(spec.y, y) })),
    };
    const bar = { ...common, type: "bar", backgroundColor: hatching(look), borderWidth: 1, borderSkipped: false, pointStyle: "rect" };
    const line = { ...common, type: "line", borderWidth: 2, borderDash: look.dash, pointRadius: 0, pointHitRadius: 6, pointStyle: "line" };
    const marked = { pointStyle: look.marker, pointRadius: look.size ?? 2.5, pointBorderWidth: series.look === "bad" ? 2 : 1, clip: 8 };
    switch (series.shape) {
      case "spans": return { ...bar, grouped: false, barThickness: 19, minBarLength: 2 };
      case "bars": return { ...bar, order: index, maxBarThickness: 48 };
      case "dots": return { ...common, ...marked, type: "scatter" };
      case "trend": return { ...line, ...marked, pointRadius: series.points.length > 60 ? 1.5 : 3.5 };
      default: return { ...line, stepped: series.shape === "steps" };
    }
  }

  function scale(axis, vertical) {
    const options = {
      type: axis.labels ? "category" : axis.scale === "log" ? "logarithmic" : "linear",
      title: { display: Boolean(axis.title), text: axis.title, padding: 0 },
      grid: { display: !axis.labels, color: colour("rule") },
      offset: Boolean(axis.labels), min: axis.range?.[0], max: axis.range?.[1],
      ticks: { maxRotation: 0, includeBounds: false, autoSkipPadding: vertical ? 4 : 14, callback: (value) => shorten(describe(axis, value), vertical ? 13 : 20) },
    };
    if (axis.labels) {
      options.labels = axis.labels.map((_, index) => String(index));
      options.ticks.autoSkip = !vertical;
    } else if (axis.scale === "log") {
      options.afterDataLimits = (s) => Object.assign(s, { min: s.min / 1.2, max: s.max * 1.2 });
      options.afterBuildTicks = (s) => { s.ticks = logTicks(s.min, s.max); };
    } else {
      options.beginAtZero = vertical;
      if (axis.scale === "nines") options.ticks.stepSize = 1;
      if (axis.scale === "whole") options.ticks.precision = 0;
    }
    // One width, so that the time axes of charts above each other line up.
    if (vertical) options.afterFit = (s) => { s.width = Math.max(s.width, 78); };
    return options;
  }

  // Chart.js's own log ticks crowd towards each power of ten.
  function logTicks(least, most) {
    const ratio = most / least, digits = ratio > 300 ? [1] : ratio > 5 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
    const ticks = [];
    for (let power = Math.floor(Math.log10(least)); 10 ** power <= most; power++) {
      ticks.push(...digits.map((digit) => ({ value: digit * 10 ** power })));
    }
    return ticks.filter(({ value }) => least <= value && value <= most);
  }

  const pixels = ({ chartArea: area, scales }, band) =>
    [band.from, band.to].map((x) => Math.min(Math.max(scales.x.getPixelForValue(x), area.left), area.right));

  // One path, so that faults that overlap are no darker than one.
  function shadeBands(chart, bands) {
    const { ctx, chartArea: area } = chart;
    Object.assign(ctx, { fillStyle: colour("fail"), globalAlpha: 0.11 });
    ctx.beginPath();
    for (const [left, right] of bands.map((band) => pixels(chart, band))) ctx.rect(left, area.top, right - left, area.height);
    ctx.fill();
  }

  const labelHeight = 13, reservedRows = 2;

  // Each label takes the lowest row that has room for it.
  function placeLabels(chart, bands) {
    const rowEnds = [];
    return bands.map((band) => {
      const [left] = pixels(chart, band);
      const textWidth = chart.ctx.measureText(band.label).width, textLeft = Math.min(left + 4, chart.width - textWidth);
      const row = [...rowEnds, -Infinity].findIndex((end) => end < textLeft);
      rowEnds[row] = textLeft + textWidth + 6;
      return { label: band.label, left, textLeft, row };
    });
  }

  function labelBands(chart, bands) {
    const { ctx, chartArea: area } = chart;
    ctx.fillStyle = colour("fail");
    for (const { label, left, textLeft, row } of placeLabels(chart, bands)) {
      const top = area.top - labelHeight * (row + 1), lineTop = textLeft > left ? top : area.top;
      ctx.fillRect(left - 0.75, lineTop, 1.5, area.bottom - lineTop);
      ctx.fillText(label, textLeft, top + 6);
    }
  }

  // The page reserves two rows. More depend on the chart's width, which is known only once it is drawn.
  function makeRoomForLabels(chart, plot, bands) {
    chart.ctx.font = font;
    const more = labelHeight * Math.max(0, ...placeLabels(chart, bands).map(({ row }) => row + 1 - reservedRows));
    plot.dataset.height ??= plot.offsetHeight || parseInt(plot.style.height);
    plot.style.height = Number(plot.dataset.height) + more + "px";
    chart.options.layout.padding.top += more;
    chart.resize();
    chart.update();
  }

  function nameSpans(chart, series, index) {
    const { ctx } = chart, width = ctx.measureText(series.name).width + 6;
    for (const bar of chart.getDatasetMeta(index).data) {
      if (Math.abs(bar.x - bar.base) < width + 4) continue;
      const left = Math.min(bar.x, bar.base) + 3;
      ctx.fillStyle = colour("card");
      ctx.fillRect(left, bar.y - 6.5, width, 13);
      ctx.fillStyle = colour("text");
      ctx.fillText(series.name, left + 3, bar.y + 0.5);
    }
  }

  function overlay(spec) {
    const painting = (paint) => (chart, args) => {
      chart.ctx.save();
      Object.assign(chart.ctx, { font, textBaseline: "middle", textAlign: "left" });
      paint(chart, args);
      chart.ctx.restore();
    };
    return {
      id: "overlay",
      beforeDatasetsDraw: painting((chart) => shadeBands(chart, spec.bands ?? [])),
      afterDatasetDraw: painting((chart, { index }) => spec.series[index].shape === "spans" && spec.namedSpans && nameSpans(chart, spec.series[index], index)),
      afterDatasetsDraw: painting((chart) => labelBands(chart, spec.bands ?? [])),
    };
  }

  function tooltip(spec, { datasetIndex, dataIndex }) {
    const series = spec.series[datasetIndex], [x, y, end] = series.points[dataIndex];
    const across = describe(spec.x, x) + (end === undefined ? "" : " to " + describe(spec.x, end));
    return [series.name, ...[[spec.x, across], [spec.y, describe(spec.y, y)]].map(([axis, text]) => (axis.title ? `${axis.title}: ${text}` : text))];
  }

  function extent(allSeries) {
    const xs = allSeries.flatMap((series) => series.points.flatMap(([x, , end]) => [x, end ?? x]));
    const least = Math.min(...xs), most = Math.max(...xs);
    return [least, most + (most - least || 1) / 50];
  }

  function draw(figure) {
    const spec = JSON.parse(figure.querySelector("script").textContent), canvas = figure.querySelector("canvas");
    // A name inside a span would lie under the dots of its row.
    spec.namedSpans = spec.series.length > 1 && spec.series.every((series) => series.shape === "spans");
    // Left to itself, Chart.js would stretch offsets that end at 1,001 to 1,200.
    if (spec.x.scale === "whole") spec.x.range ??= extent(spec.series);
    Chart.getChart(canvas)?.destroy();
    Chart.defaults.color = colour("muted");
    Chart.defaults.font = { ...Chart.defaults.font, size: 11, family: "system-ui, sans-serif" };
    const chart = new Chart(canvas, {
      data: { datasets: spec.series.map((series, index) => dataset(spec, series, index)) },
      plugins: [overlay(spec)],
      options: {
        animation: false, maintainAspectRatio: false, indexAxis: spec.y.labels ? "y" : "x",
        layout: { padding: { top: spec.bands ? 30 : 6, right: 6 } },
        interaction: { mode: "nearest", axis: "xy", intersect: Boolean(spec.y.labels) },
        scales: { x: scale(spec.x, false), y: scale(spec.y, true) },
        plugins: {
          legend: {
            display: spec.series.length <= 8, position: "bottom",
            labels: {
              color: colour("text"), padding: 9, boxWidth: 26, sort: (a, b) => a.datasetIndex - b.datasetIndex,
              // A box of no height is a line, with its dashes.
              boxHeight: spec.series.every((series) => series.shape === "line" || series.shape === "steps") ? 0.01 : 7,
              usePointStyle: spec.series.some((series) => series.shape === "dots" || series.shape === "trend"),
            },
          },
          tooltip: { displayColors: false, filter: (_, index) => index === 0, callbacks: { title: () => "", label: (item) => tooltip(spec, item) } },
        },
      },
    });
    if (spec.bands) makeRoomForLabels(chart, canvas.parentElement, spec.bands);
  }

  // A catalogue has hundreds of charts, so each is drawn when it comes near the screen.
  const figures = [...document.querySelectorAll("figure:has(canvas)")];
  const nearScreen = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearScreen.unobserve(target);
      draw(target);
    }
  }, { rootMargin: "800px" });
  const drawWhenSeen = () => figures.forEach((figure) => nearScreen.observe(figure));
  drawWhenSeen();
  matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawWhenSeen);
  // Paper is light, whatever the screen is.
  addEventListener("beforeprint", () => {
    document.documentElement.classList.add("paper");
    figures.forEach(draw);
  });
  addEventListener("afterprint", () => {
    document.documentElement.classList.remove("paper");
    drawWhenSeen();
  });
})();
