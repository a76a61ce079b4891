// On Refine, a drag across a curve chooses a stretch, and a click on a level picks or drops it.
(() => {
  const AT_THE_EDGE = 0.015; // of the axis: a drag that ends this near its end leaves that end open

  function choose(pairs) {
    window.glassboost.go(`${location.pathname}?${new URLSearchParams(pairs)}`);
  }

  document.addEventListener("chart-selected", ({ target: plot, detail }) => {
    const keys = plot.closest(".editor")?.dataset;
    if (!keys || !detail?.range?.x) return;
    const [start, end] = plot.layout.xaxis.range;
    const [low, high] = detail.range.x.toSorted((a, b) => a - b);
    const width = end - start;
    // A hand is no surer than a hundredth of the axis.
    const power = Math.floor(Math.log10(width / 50));
    const step = 10 ** (plot.layout.meta.wholeNumbers ? Math.max(power, 0) : power);
    const text = (steps) => (steps * step).toFixed(Math.min(Math.max(-Math.log10(step), 0), 100));
    const ends = [
      low - start < AT_THE_EDGE * width ? "" : text(Math.ceil(low / step)),
      end - high < AT_THE_EDGE * width ? "" : text(Math.floor(high / step)),
    ];
    if (!ends[0] && !ends[1]) ends[0] = text(Math.floor(start / step));
    choose([[keys.low, ends[0]], [keys.high, ends[1]]]);
  });

  document.addEventListener("chart-clicked", ({ target: plot, detail }) => {
    const key = plot.closest(".editor")?.dataset.levels;
    const level = detail.points.find((point) => point.customdata)?.customdata;
    if (!key || !level) return;
    const picked = new Set(new URLSearchParams(location.search).getAll(key));
    if (!picked.delete(level)) picked.add(level);
    choose((picked.size ? [...picked] : [""]).map((one) => [key, one]));
  });
})();
