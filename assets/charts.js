// Draws each chart card's figure in place, in the page's theme, and serves its links and buttons.
(() => {
  const PLOTLY = "/_dash-component-suites/plotly/package_data/plotly.min.js";
  const app = (window.glassboost ??= {});
  const figures = new Map(); // by the id of the element that shows each
  const drawn = new WeakMap(); // by element: the figure, theme and width that it shows
  const sizes = new ResizeObserver(() => requestAnimationFrame(() => app.drawCharts()));
  const watched = new Set();
  let settings = null;
  let loading = null;

  const theme = () => (document.documentElement.dataset.mantineColorScheme === "dark" ? "dark" : "light");

  function load() {
    settings = JSON.parse(document.getElementById("chart-settings").dataset.settings);
    const family = getComputedStyle(document.body).fontFamily;
    for (const { layout } of Object.values(settings.templates)) {
      layout.font.family = layout.hoverlabel.font.family = family;
    }
    const script = Object.assign(document.createElement("script"), { src: PLOTLY });
    document.head.append(script);
    // Plotly measures its labels, so it needs the real font.
    const ready = new Promise((onload, onerror) => Object.assign(script, { onload, onerror }));
    return Promise.all([ready, document.fonts.load("13px Inter")]);
  }

  // Plotly writes into what it is given, so it gets a copy.
  function themed({ data, layout }, name, width) {
    return structuredClone({ data, layout: { ...layout, width, template: settings.templates[name] } });
  }

  function linkAt(plot, { points: [point] }) {
    const links = figures.get(plot.id).links[point.curveNumber];
    if (typeof links === "string") return links; // the whole trace leads to one place
    return [point.pointNumber].flat().reduce((found, position) => found?.[position], links);
  }

  async function draw(plot) {
    const now = [figures.get(plot.id), theme(), plot.clientWidth];
    const before = drawn.get(plot);
    if (!now[0] || !now[2] || before?.every((value, position) => value === now[position])) return;
    drawn.set(plot, now);
    await window.Plotly.react(plot, { ...themed(...now), config: settings.config });
    if (before) return;
    plot.on("plotly_click", (event) => linkAt(plot, event) && app.go(linkAt(plot, event)));
    // For a page that acts on a mark or on a stretch that was dragged over.
    for (const [event, name] of [["plotly_click", "chart-clicked"], ["plotly_selected", "chart-selected"]]) {
      plot.on(event, (detail) => plot.dispatchEvent(new CustomEvent(name, { bubbles: true, detail })));
    }
    plot.on("plotly_hover", (event) => plot.classList.toggle("on-link", !!linkAt(plot, event)));
    plot.on("plotly_unhover", () => plot.classList.remove("on-link"));
  }

  app.loadCharts = () => (loading ??= load());
  app.keepFigures = (fresh) => Object.entries(fresh).forEach(([id, one]) => figures.set(id, one));

  app.drawCharts = async () => {
    if (document.querySelector(".chart-plot")) await app.loadCharts();
    for (const plot of watched) {
      if (plot.isConnected) continue;
      watched.delete(plot);
      sizes.unobserve(plot);
      window.Plotly.purge(plot);
    }
    const plots = [...document.querySelectorAll(".chart-plot")];
    for (const plot of plots.filter((one) => !watched.has(one))) {
      watched.add(plot);
      sizes.observe(plot);
    }
    await Promise.all(plots.map(draw));
  };

  function download(card, format) {
    const plot = card.querySelector(".chart-plot");
    if (format === "png") {
      // Always light, as it is meant for a document.
      const figure = themed(figures.get(plot.id), "light", plot.clientWidth);
      const { width, height } = figure.layout;
      const filename = card.querySelector("h2").textContent;
      return window.Plotly.downloadImage(figure, { format, filename, width, height, scale: 2 });
    }
    const address = location.pathname + location.search;
    const query = new URLSearchParams({ address, part: plot.dataset.part, chart: plot.id });
    Object.assign(document.createElement("a"), { href: `/chart.csv?${query}`, download: "" }).click();
  }

  function closeHelp(except) {
    for (const help of document.querySelectorAll(".help[open]")) help.open = help === except;
  }

  document.addEventListener("click", ({ target }) => {
    closeHelp(target.closest(".help"));
    const button = target.closest("[data-download]");
    if (button) download(button.closest(".chart"), button.dataset.download);
  });
  document.addEventListener("keydown", ({ key }) => key === "Escape" && closeHelp());
  new MutationObserver(() => app.drawCharts()).observe(document.documentElement, {
    attributeFilter: ["data-mantine-color-scheme"],
  });
})();
