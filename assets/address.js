// Keeps the page in step with the address. Links and controls change the address; the server
// then sends the parts that read what changed (see components/framework/frames.py).
(() => {
  const POLL_MS = 250;
  const SLOW_MS = 500;
  const OFFLINE = "Glassboost is not answering. Check that it is still running, then reload.";
  const EMPTIED = " "; // in the address, no value at all would bring the default back
  const NARROW = matchMedia("(max-width: 760px)");
  const app = (window.glassboost ??= {});
  let traces = []; // what each part on the page read when it was drawn
  let shownPath = null;
  let shownJob = null;
  let shownAddress = null;
  let shownQuery = new URLSearchParams(location.search);
  let showing = null; // answers are shown one after the other, and each one whole
  let sidebar = null;
  let request = null;
  let pollTimer = null;
  let slowTimer = null;

  const here = () => location.pathname + location.search;
  const family = (key) => key.split(".")[0];
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
  const everyTrace = (list = traces) => list.flatMap((one) => [one, ...everyTrace(one.children)]);
  const controls = () => everyTrace().flatMap((trace) => Object.entries(trace.controls));
  const propsOf = (id) => window.dash_component_api.getLayout(id)?.props;
  const setProps = (id, props) => propsOf(id) && window.dash_clientside.set_props(id, props);
  const pageLinks = () => (sidebar ??= [...document.querySelectorAll("[data-page]")]);
  const pageLink = (path) => pageLinks().find((link) => link.dataset.page === path);
  const keptBy = (path) => pageLink(path)?.dataset.keeps.split(" ") ?? ["model"];

  // A hidden tab paints nothing, and must not wait for that.
  const painted = () =>
    new Promise((resolve) => {
      if (document.hidden) return resolve();
      requestAnimationFrame(() => setTimeout(resolve));
      setTimeout(resolve, SLOW_MS);
    });

  // A link holds only what it changes. The rest comes from the address that it is followed from.
  function resolve(href) {
    const { pathname, searchParams: changes } = new URL(href, location.href);
    const keeps = keptBy(pathname);
    const kept = [...new URLSearchParams(location.search)].filter(
      ([key]) =>
        (pathname === location.pathname || keeps.includes(family(key))) &&
        !changes.has(key) &&
        changes.get(family(key)) !== "",
    );
    const query = new URLSearchParams([...kept, ...[...changes].filter(([, value]) => value)]);
    query.sort();
    return query.size ? `${pathname}?${query}` : pathname;
  }

  app.go = (href, { replace = false } = {}) => {
    const address = resolve(href);
    if (address !== resolve(here())) history[replace ? "replaceState" : "pushState"](null, "", address);
    return update();
  };

  // No style hangs on "busy", since restyling the page would slow every quick redraw.
  function setBusy(isBusy, awaited) {
    const root = document.documentElement;
    root.toggleAttribute("data-busy", isBusy);
    clearTimeout(slowTimer);
    showProgress();
    if (isBusy) slowTimer = setTimeout(() => root.setAttribute("data-slow", awaited), SLOW_MS);
    else root.removeAttribute("data-slow");
  }

  // While a slow answer is awaited, the server is asked what it is doing.
  async function followProgress(ticket, isAwaited) {
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    for (await pause(SLOW_MS); isAwaited(); await pause(POLL_MS)) {
      const asked = fetch(`/frame/progress?ticket=${ticket}`);
      const state = await asked.then((response) => response.json()).catch(() => ({}));
      if (state.message && isAwaited()) showProgress(state);
    }
  }

  function showProgress({ message, share } = {}) {
    const bar = document.getElementById("working");
    if (!message) return delete bar.dataset.progress;
    bar.dataset.progress = `${message}: ${Math.floor(100 * share)}%`;
    bar.style.setProperty("--share", `${100 * share}%`);
  }

  async function update({ quiet = false, awaited = "page" } = {}) {
    request?.abort();
    clearTimeout(pollTimer);
    const mine = (request = new AbortController());
    const ticket = crypto.getRandomValues(new Uint32Array(4)).join("");
    let isAnswered = false;
    if (!quiet) {
      setBusy(true, awaited);
      followProgress(ticket, () => mine === request && !isAnswered);
    }
    const answer = fetch("/frame", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ address: here(), traces, narrow: NARROW.matches, ticket }),
      signal: mine.signal,
    }).finally(() => (isAnswered = true));
    if (!quiet) showAddress(); // while the server works
    try {
      const response = await answer;
      if (response.status === 401 || response.redirected) return location.reload(); // signed out
      const frame = await response.json();
      await Promise.allSettled([showing]);
      if (mine === request) await (showing = show(frame, mine));
    } catch (error) {
      if (mine !== request) return;
      if (error instanceof TypeError || error instanceof SyntaxError) notify(OFFLINE, true);
      else throw error;
    } finally {
      if (mine === request) setBusy(false);
    }
  }

  async function show(frame, mine) {
    traces = frame.traces;
    history.replaceState(null, "", frame.address);
    app.keepFigures(frame.figures);
    // A chart is what the user waits for. Controls beside it and later cards follow its paint.
    const [parts, hasChart] = [Object.entries(frame.parts), ([id]) => frame.with_charts.includes(id)];
    const isStaged = shownPath === location.pathname && parts.some(hasChart);
    if (isStaged) {
      await showParts(parts.filter(hasChart));
      await app.drawCharts();
      await painted();
    }
    // The user may have chosen again meanwhile, which these controls do not show yet.
    if (mine !== request) shownQuery = new URL(frame.address, location.href).searchParams;
    await showParts(parts.filter((part) => !(isStaged && hasChart(part))));
    showAddress();
    if (shownPath !== location.pathname) enterPage();
    showNewJob();
    await app.drawCharts();
    if (!isStaged && frame.refresh.length) await painted();
    if (mine !== request) return;
    if (frame.poll) pollTimer = setTimeout(() => update({ quiet: true }), POLL_MS);
    obey(frame, { replace: true, awaited: "cards" }); // what is drawn already stays readable
  }

  async function showParts(parts) {
    for (const [id, children] of parts) setProps(id, { children });
    await null; // React draws in a microtask
  }

  function enterPage() {
    document.title = `${document.querySelector("h1")?.textContent} · Glassboost`;
    if (shownPath) document.getElementById("main").focus({ preventScroll: true });
    shownPath = location.pathname;
    scrollTo(0, 0);
    pageLink(shownPath)?.scrollIntoView({ block: "nearest", inline: "center" });
  }

  // The button that starts a job may be far from where its progress shows. Bands come unasked.
  function showNewJob() {
    const job = document.querySelector(":is(.job, .job-ending):not(.unasked *)");
    if (job && job !== shownJob) job.scrollIntoView({ block: "nearest" });
    shownJob = job;
  }

  function valueInAddress(key, control) {
    const values = new URLSearchParams(location.search).getAll(key);
    if (!values.length) return control.default;
    if (values[0] === control.unknown) return "";
    if (values[0] === EMPTIED) return Array.isArray(control.default) ? [] : "";
    if (control.id.switch) return { on: true, off: false }[values[0]] ?? control.default;
    if (Array.isArray(control.default)) return values;
    return typeof control.default === "number" ? Number(values[0]) : values[0];
  }

  const valueProp = (control) => (control.id.switch ? "checked" : "value");
  const mark = (link, current) =>
    current ? link.setAttribute("aria-current", current) : link.removeAttribute("aria-current");

  // Everything that follows from the address alone.
  function showAddress() {
    const query = new URLSearchParams(location.search);
    if (propsOf("address").data !== here()) setProps("address", { data: here() });
    for (const [key, control] of controls()) {
      if (same(query.getAll(key), shownQuery.getAll(key))) continue;
      const [prop, value] = [valueProp(control), valueInAddress(key, control)];
      if (!same(propsOf(control.id)?.[prop], value)) setProps(control.id, { [prop]: value });
    }
    shownQuery = query;
    for (const link of shownAddress === here() ? [] : pageLinks()) {
      link.href = resolve(`${link.dataset.page}?${lastChoices(link, query)}`);
      mark(link, link.dataset.page === location.pathname && "page");
    }
    shownAddress = here();
    document.querySelectorAll("[data-ranked]").forEach(markChosen);
  }

  // A sidebar link leads back to what was last chosen on its page, for the same model and data.
  // Keys that this page shares with it follow this page, and a job is not taken up again.
  function lastChoices(link, query) {
    const last = new URL(link.href).searchParams;
    const moved = (key) => query.has(key) && query.get(key) !== last.get(key);
    if (link.dataset.page === location.pathname || moved("model") || moved("data")) return "";
    const shared = keptBy(link.dataset.page).filter((key) => keptBy(location.pathname).includes(key));
    return new URLSearchParams([...last].filter(([key]) => ![...shared, "job"].includes(family(key))));
  }

  function markChosen(list) {
    const valuesOf = (href) => new URL(href, location.href).searchParams.getAll(list.dataset.ranked);
    const linkTo = (href) => {
      const wanted = valuesOf(href).sort();
      return [...list.children].find((link) => same(valuesOf(link.href).sort(), wanted));
    };
    const chosen = linkTo(valuesOf(here()).length ? here() : list.dataset.default);
    const before = list.querySelector("[aria-current]");
    if (chosen === before) return;
    before?.removeAttribute("aria-current");
    if (!chosen) return;
    mark(chosen, "true");
    const above = chosen.offsetTop - list.scrollTop;
    const room = list.clientHeight - chosen.offsetHeight;
    if (above < 0 || above > room) list.scrollTop += above - room / 2;
  }

  function choose(key, control, value) {
    if (same(value ?? "", valueInAddress(key, control) ?? "")) return;
    const changes = new URLSearchParams(control.resets.map((other) => [other, ""]));
    const values = control.id.switch ? [value ? "on" : "off"] : [value ?? ""].flat();
    for (const one of values.filter((one) => one !== "")) changes.append(key, one);
    if (!changes.has(key)) changes.set(key, control.default?.length ? EMPTIED : "");
    app.go(`${location.pathname}?${changes}`);
  }

  function controlChanged() {
    const triggers = window.dash_clientside.callback_context.triggered.map((one) => one.prop_id);
    for (const [key, control] of controls()) {
      if (!triggers.includes(`${JSON.stringify(control.id)}.${valueProp(control)}`)) continue;
      choose(key, control, propsOf(control.id)?.[valueProp(control)]);
    }
  }

  // Typed text must be in the address before the click that ended the typing is acted on.
  document.addEventListener("change", ({ target }) => {
    if (!target.matches(".mantine-TextInput-input")) return;
    const key = target.closest("[data-control]")?.dataset.control;
    const control = Object.fromEntries(controls())[key];
    if (control) choose(key, control, target.value);
    else if (target.closest("[data-submit]")) setProps(target.id, { value: target.value });
  });

  // Enter in a form presses its button, unless it is about to pick or add a value.
  document.addEventListener("keydown", ({ key, target }) => {
    const form = key === "Enter" && target.closest("[data-submit]");
    if (!form || (target.matches("[aria-haspopup=listbox]") && target.value)) return;
    const option = document.getElementById(target.getAttribute("aria-activedescendant"));
    // Dash learns of a keystroke a moment late, and would act on the start of a number.
    if (target.matches(".mantine-TextInput-input")) setProps(target.id, { value: target.value });
    if (!option?.checkVisibility()) document.getElementById(form.dataset.submit).click();
  }, { capture: true });

  function notify(message, isProblem = false) {
    const look = isProblem ? { color: "red", autoClose: 12000 } : { autoClose: 4000 };
    const closeButtonProps = { "aria-label": "Close" };
    const notice = { action: "show", id: message, message, withBorder: true, closeButtonProps };
    setProps("notices", { sendNotifications: [{ ...notice, ...look }] });
  }

  // What a part or a callback asked for through its view.
  function obey(reply, options) {
    if (reply.notice) notify(reply.notice);
    if (reply.problem) notify(reply.problem, true);
    for (const trace of everyTrace()) {
      trace.stale ||= reply.refresh.includes("*") || reply.refresh.includes(trace.name);
    }
    if (reply.go) app.go(reply.go, options);
    else if (reply.refresh.length) update(options);
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']:not([download]):not([target])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    if (link.pathname !== "/" && !pageLink(link.pathname)) return;
    event.preventDefault();
    app.go(link.href);
  });
  addEventListener("popstate", () => update());
  NARROW.addEventListener("change", () => update());
  // Whoever comes back to the tab learns at once if the server has stopped or signed them out.
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden && traces.length) update({ quiet: true });
  });

  (window.dash_clientside ??= {}).glassboost = {
    controlChanged,
    // Dash first calls this, with no command, once the shell is up.
    obey(command) {
      if (command) return obey(command);
      update();
      setTimeout(app.loadCharts, 100); // after a quick first page, or else while the server works
    },
  };
  (window.dashMantineFunctions ??= {}).labelAt = (position, { labels }) => labels[position];
})();
