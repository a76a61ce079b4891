// The case grid: a click or Enter opens a row, and the open row is marked.
(() => {
  const functions = (window.dashAgGridFunctions ??= {});
  const openRow = () => document.querySelector("[data-case-row]")?.dataset.caseRow;

  functions.openCase = ({ data, event }) => {
    if (!data || (event.type === "keydown" && event.key !== "Enter")) return;
    const afresh = data.row === openRow() ? "" : "&of=&set="; // the open row keeps its edits
    window.glassboost.go(`${location.pathname}?row=${data.row}${afresh}`);
  };

  // A class, not the grid's own selection: a shortcut may open a row that is not loaded yet.
  functions.isOpenCase = ({ data }) => !!data && data.row === openRow();
  new MutationObserver(() => {
    const open = openRow();
    for (const row of document.querySelectorAll(".case-grid .ag-row")) {
      row.classList.toggle("is-open", row.getAttribute("row-id") === open);
    }
  }).observe(document.documentElement, { attributeFilter: ["data-busy"] });
})();
