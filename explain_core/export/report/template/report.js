// Draws each chart at its width on screen, and before printing at the one width of the paper.
const config = JSON.parse(document.body.dataset.config);
const plots = [...document.querySelectorAll(".plot")];
const phone = matchMedia("(max-width: 600px)");
const PAPER = 860;
const BESIDE = 416;

function draw(plot, width, narrow) {
  if (plot.dataset.shows === `${width} ${narrow}`) return null;
  plot.dataset.shows = `${width} ${narrow}`;
  const wide = plot.nextElementSibling; // the figure for a phone follows it
  const { data, layout } = JSON.parse((narrow ? wide.nextElementSibling : wide).textContent);
  plot.style.minHeight = `${layout.height}px`;
  return Plotly.newPlot(plot, data, { ...layout, width }, config);
}

const forScreen = () => plots.map((plot) => draw(plot, plot.clientWidth, phone.matches));
const forPaper = () => plots.map((plot) => draw(plot, plot.closest(".beside") ? BESIDE : PAPER, false));

let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(() => matchMedia("screen").matches && forScreen(), 200);
});
addEventListener("beforeprint", forPaper);
addEventListener("afterprint", forScreen);
document.querySelector("#print").addEventListener("click", () => window.print());
Promise.all(forScreen()).then(() => (document.body.dataset.drawn = plots.length));
