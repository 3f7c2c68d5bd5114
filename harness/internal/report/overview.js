// Filters the overview and the sections below it, and unfolds the section that a link leads to.
"use strict";
(() => {
  const filters = document.getElementById("filters");
  if (!filters) return;
  const [search, showPlain] = filters.querySelectorAll("input");
  const rows = [...document.querySelectorAll("#overview tr[data-section]")];
  const target = () => document.getElementById(decodeURIComponent(location.hash.slice(1)));

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const row of rows) {
      const section = document.getElementById(row.dataset.section), text = row.textContent.toLowerCase();
      const wanted = words.length ? words.every((word) => text.includes(word)) : !("plain" in row.dataset) || showPlain.checked;
      row.hidden = !wanted;
      section.hidden = !wanted && !section.contains(target());
    }
  }

  function reveal() {
    filter();
    const fold = target()?.closest("section")?.querySelector(":scope > details");
    if (fold) fold.open = true;
    target()?.scrollIntoView();
  }

  // With nothing but plain passes, the overview would be empty.
  if (showPlain) showPlain.checked = rows.every((row) => "plain" in row.dataset);
  filters.hidden = false;
  filters.addEventListener("input", filter);
  addEventListener("hashchange", reveal);
  reveal();
})();
