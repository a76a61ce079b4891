// Sends a dropped or picked file as it is, so that neither browser nor server holds it in memory.
(() => {
  let picking = null; // the drop zone that opened the file dialog

  function tell(zone, reply) {
    // The time makes the same error count as new when it happens twice.
    const text = JSON.stringify({ ...reply, at: Date.now() });
    if (zone.isConnected) window.dash_clientside.set_props(zone.id, { "data-reply": text });
  }

  function send(zone, files) {
    const [file] = files;
    if (!file || zone.disabled) return;
    if (files.length > 1) {
      return tell(zone, { error: `You dropped ${files.length} files, and none was read. Drop one at a time.` });
    }
    if (zone.dataset.sending) {
      return tell(zone, { error: `Another file is still on its way. Drop ${file.name} again once it is in.` });
    }
    const answer = (reply) => {
      delete zone.dataset.sending;
      tell(zone, reply);
    };
    const limit = Number(zone.dataset.limit);
    if (file.size > limit) {
      const remedy = "Leave out rows or columns, or save it as Parquet.";
      return answer({ error: `The file is larger than the limit of ${limit / 2 ** 30} GiB. ${remedy}` });
    }
    const showShare = (share) => {
      zone.dataset.sending = `Sending ${file.name}: ${Math.round(100 * share)}%`;
      zone.style.setProperty("--share", `${100 * share}%`);
    };
    const error = "The file did not arrive. Check that it is a file, not a folder, and try again.";
    const request = new XMLHttpRequest();
    request.open("POST", `${zone.dataset.url}?${new URLSearchParams({ name: file.name })}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => showShare(loaded / total);
    request.onloadend = () => answer(request.response ?? { error });
    showShare(0);
    request.send(file);
  }

  const zoneOf = (event) => event.target.closest?.(".drop-zone");

  document.addEventListener("click", (event) => {
    if (!zoneOf(event)) return;
    picking = zoneOf(event);
    document.getElementById("file-picker").click();
  });
  document.addEventListener("change", ({ target }) => {
    if (target.id !== "file-picker") return;
    send(picking, target.files);
    target.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault(); // or a near miss would open the file in place of the app
      const zone = zoneOf(event);
      zone?.classList.toggle("is-over", type === "dragover");
      if (zone && type === "drop") send(zone, event.dataTransfer.files);
    });
  }
})();
