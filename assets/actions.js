// Dash says nothing when a button's request fails. A redraw then finds out why, and tells the user
// that the server has stopped, or takes them to the sign-in.
(() => {
  const send = window.fetch;
  function redraw() {
    window.dash_clientside.set_props("working", { className: "" }); // or buttons would stay locked
    window.glassboost.go(location.pathname);
  }
  window.fetch = (resource, options) => {
    const answer = send(resource, options);
    if (String(resource).includes("_dash-update-component")) {
      answer.then((response) => (response.ok && !response.redirected) || redraw(), redraw);
    }
    return answer;
  };
})();

// A job's progress is redrawn as it runs, so the press of Cancel is heard by the document.
document.addEventListener("click", (event) => {
  const job = event.target.closest?.("[data-cancel-job]")?.dataset.cancelJob;
  if (job) window.dash_clientside.set_props("cancelled-job", { data: { job, at: String(Date.now()) } });
});
