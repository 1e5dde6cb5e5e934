"use strict";

// Text from the data is only ever read here. Nothing is written to the page as HTML.

const MORE_ROWS = 25;
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function setUpTable(box) {
  const body = box.querySelector("tbody");
  const headings = [...box.querySelectorAll("th")];
  const [filter, count, more] = box.querySelector(".tools")?.children ?? [];
  const ranked = [...body.rows];
  let rows = ranked;
  let visible = Number(box.dataset.visible);

  function show() {
    const words = filter?.value.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
    let matches = 0;
    for (const row of rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !(words.every((word) => text.includes(word)) && ++matches <= visible);
    }
    if (!filter) return;
    const [shown, all] = [Math.min(visible, matches), matches].map((n) => n.toLocaleString("en"));
    count.textContent = matches ? `${shown} of ${all}` : "No match";
    more.hidden = matches <= visible;
  }

  // Clicks go from the natural order to its reverse, and then back to the report's own ranking.
  function sortBy(heading, column) {
    const isNumber = heading.matches(".number, .bar");
    const orders = isNumber ? ["descending", "ascending"] : ["ascending", "descending"];
    const order = orders[orders.indexOf(heading.ariaSort) + 1] ?? null;
    for (const each of headings) each.ariaSort = each === heading ? order : null;
    const compare = isNumber
      ? (a, b) => numberIn(a) - numberIn(b) || 0
      : (a, b) => collator.compare(a.textContent, b.textContent);
    const sign = { ascending: 1, descending: -1 }[order] ?? 0;
    rows = [...ranked].sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
    body.append(...rows);
    show();
  }

  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => sortBy(heading, column));
  });
  filter?.addEventListener("input", show);
  more?.addEventListener("click", () => {
    visible = Math.max(visible + MORE_ROWS, 2 * visible);
    show();
  });
  show();
}

function numberIn(cell) {
  const number = Number(cell.dataset.value?.replace("inf", "Infinity"));
  return Number.isNaN(number) ? -Infinity : number;
}

function chartLook() {
  const { color, fontFamily } = getComputedStyle(document.body);
  const card = getComputedStyle(document.querySelector("section")).backgroundColor;
  const font = { color, family: fontFamily, size: 12 };
  return {
    font,
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    hoverlabel: { bgcolor: card, bordercolor: "#8b949e", font, align: "left" },
    annotationdefaults: { bgcolor: card.replace("rgb(", "rgba(").replace(")", ", 0.75)") },
    // On a touch screen, dragging must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
}

function setUpChart(box) {
  const figures = JSON.parse(box.firstElementChild.textContent);
  const widths = Object.keys(figures).map(Number);
  let drawnAt = 0;

  function draw() {
    drawnAt = box.clientWidth;
    const fitting = widths.findLast((width) => width <= drawnAt) ?? widths[0];
    const { data, layout } = structuredClone(figures[fitting]);
    const sized = { ...layout, width: drawnAt, template: { layout: chartLook() } };
    Plotly.newPlot(box, data, sized, { displayModeBar: false });
  }

  addEventListener("resize", () => box.clientWidth !== drawnAt && draw());
  addEventListener("themechange", draw);
  draw();
}

function switchTheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches;
  style.colorScheme = isDark ? "light" : "dark";
  dispatchEvent(new Event("themechange"));
}

function setUpTopicLink(link) {
  const topic = document.getElementById(link.hash.slice(1));
  if (topic) link.addEventListener("click", () => (topic.open = true));
  else link.removeAttribute("href"); // Of very many topics, the smallest list no documents.
}

document.querySelectorAll(".table").forEach(setUpTable);
document.querySelectorAll("td.topic a").forEach(setUpTopicLink);
document.querySelectorAll(".chart").forEach(setUpChart);
document.getElementById("theme").addEventListener("click", switchTheme);
prefersDark.addEventListener("change", () => dispatchEvent(new Event("themechange")));
