// The Review and Compare pages: links that lead to a chart further away, and notes that save themselves.
(() => {
  document.addEventListener("click", ({ target }) => {
    const id =
      target.closest("[data-scroll-to]")?.dataset.scrollTo ??
      target.closest(".on-link")?.closest("[data-bars-scroll-to]")?.dataset.barsScrollTo;
    document.getElementById(id)?.scrollIntoView({ block: "start" });
  });

  // What is typed is a draft until the server confirms it (see components/server/notes.py). Until
  // then it says so, and is kept in this tab, so that it outlasts a reload and a new sign-in.
  const PAUSE_MS = 800;
  const RETRY_MS = 3000;
  const STORED = "glassboost-unsaved-notes";
  const HISTORY = "part-sign-off-history";
  const OFFLINE = "Glassboost is not answering. The text is kept in this tab, and saved when it answers.";
  const WINDOW = crypto.getRandomValues(new Uint32Array(2)).join("");
  const drafts = new Map(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));
  const fields = []; // the keys of those that were typed in
  const timers = new Map();
  const sending = new Set();

  const keyOf = (note) => JSON.stringify([note.author, note.model, note.feature]);
  const editors = () => [...document.querySelectorAll(".note-editor")];
  const editorOf = (key) => editors().find((editor) => editor.key === key);
  const unsaved = () => [...drafts].filter(([, draft]) => !draft.isSaved);
  const store = () => sessionStorage.setItem(STORED, JSON.stringify(unsaved()));
  const obey = (command) => window.dash_clientside.glassboost.obey({ refresh: [], ...command });

  function say(key, text, tone = "") {
    const status = editorOf(key)?.querySelector("[role=status]");
    if (status) Object.assign(status, { textContent: text, className: tone });
    return Boolean(status);
  }

  function saveLater(key, delay) {
    clearTimeout(timers.get(key));
    timers.set(key, setTimeout(() => save(key), delay));
  }

  async function save(key, { isLeaving = false } = {}) {
    const draft = drafts.get(key);
    if (!draft || draft.isSaved || (sending.has(key) && !isLeaving)) return;
    const sent = draft.note.text;
    sending.add(key);
    const headers = { "Content-Type": "application/json" };
    const request = { method: "POST", headers, body: JSON.stringify(draft.note), keepalive: isLeaving };
    const response = await fetch("/notes", request).catch(() => null);
    const answer = (await response?.json().catch(() => null)) ?? { error: OFFLINE };
    sending.delete(key);
    if (answer.error) return fail(key, answer.error, response?.status);
    Object.assign(draft, { number: answer.number, error: null, isSaved: sent === draft.note.text });
    store();
    if (draft.isSaved) say(key, "Saved");
    else saveLater(key, PAUSE_MS);
    const refresh = [HISTORY];
    if (answer.others.length) {
      const news = `Saved. Meanwhile ${answer.others.join(" and ")} wrote a note here too. Both are kept.`;
      if (say(key, news, "is-news")) refresh.push(editorOf(key).closest(".part").id);
      else obey({ notice: news });
    }
    if (editorOf(key)) obey({ refresh });
  }

  function fail(key, error, status) {
    const draft = drafts.get(key);
    const isShown = say(key, `Not saved. ${error}`, "is-problem");
    if (!isShown && draft.error !== error) obey({ problem: `A note is not saved. ${error}` });
    draft.error = error;
    if (status === 404) drafts.delete(key); // its model is gone
    else if (status !== 400) saveLater(key, RETRY_MS);
    store();
  }

  function typed(editor, text) {
    const { key } = editor;
    if (!fields.includes(key)) fields.push(key);
    if (!drafts.has(key)) {
      const note = { ...JSON.parse(editor.dataset.note), window: `${WINDOW}-${fields.indexOf(key)}` };
      drafts.set(key, { note });
    }
    const draft = Object.assign(drafts.get(key), { isSaved: false });
    draft.note.text = text;
    store();
    if (!draft.error) say(key, "Not saved yet");
    saveLater(key, PAUSE_MS);
  }

  function build(editor, key) {
    const field = Object.assign(document.createElement("textarea"), {
      rows: 2,
      placeholder: "Saved with the model as you type, and printed in its report",
      oninput: () => typed(editor, field.value),
      onchange: () => save(key),
    });
    const label = document.createElement("label");
    label.append(editor.dataset.label, field);
    const status = document.createElement("p");
    status.setAttribute("role", "status");
    editor.replaceChildren(label, status);
    editor.key = key;
  }

  // An editor shows the note that the server sent, unless this tab holds a later version.
  function show(editor) {
    if (editor.drawnFrom === editor.dataset.note) return;
    editor.drawnFrom = editor.dataset.note;
    const note = JSON.parse(editor.dataset.note);
    const key = keyOf(note);
    if (editor.key !== key) build(editor, key);
    if (drafts.get(key)?.isSaved && drafts.get(key).number <= note.shown) drafts.delete(key);
    const draft = drafts.get(key);
    const [field, text] = [editor.querySelector("textarea"), (draft?.note ?? note).text];
    if (field.value !== text) field.value = text;
    if (draft?.error) say(key, `Not saved. ${draft.error}`, "is-problem");
    else if (draft && !draft.isSaved) say(key, "Not saved yet");
  }

  new MutationObserver(() => location.pathname === "/review" && editors().forEach(show)).observe(
    document.body,
    { childList: true, subtree: true, attributeFilter: ["data-note"] },
  );
  for (const key of drafts.keys()) saveLater(key, PAUSE_MS);
  addEventListener("pagehide", () => unsaved().forEach(([key]) => save(key, { isLeaving: true })));
  addEventListener("beforeunload", (event) => {
    if (unsaved().some(([, draft]) => draft.error)) event.preventDefault();
  });
})();
