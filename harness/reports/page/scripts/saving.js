// Takes tables and plots out of the page.

function download(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A plot's colours name their own fallbacks, so it needs nothing of the page. */
function downloadPlot(button) {
  const plot = button.closest("figure").querySelector("svg");
  download(button.dataset.download, new XMLSerializer().serializeToString(plot), "image/svg+xml");
}

async function copyTable(button) {
  const status = button.parentElement.querySelector("[role=status]");
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    status.textContent = `Copied as ${button.textContent}.`;
  } catch {
    download(`table-${button.textContent}.txt`, button.dataset.copy, "text/plain");
    status.textContent = "This page may not use the clipboard, so the table was downloaded.";
  }
}
