/* global document */

/** The hosts and the agents each have their own search box and buttons. */
function makeFilterable(list) {
  const search = list.querySelector("input");
  const buttons = [...list.querySelectorAll(".controls button")];
  const rows = [...list.querySelectorAll("details")].map((row) => ({
    row,
    verdict: row.querySelector(".verdict").textContent,
    words: [...row.querySelectorAll(".name, .fact, .text")].map((part) => part.textContent.toLowerCase()).join("\n"),
  }));

  function filter() {
    const typed = search.value.trim().toLowerCase();
    const chosen = buttons.filter((button) => button.ariaPressed === "true").map((button) => button.value);
    for (const { row, verdict, words } of rows) {
      row.hidden = !words.includes(typed) || (chosen.length > 0 && !chosen.includes(verdict));
    }
    list.querySelector(".no-match").hidden = rows.some(({ row }) => !row.hidden);
  }

  search.addEventListener("input", filter);
  for (const button of buttons) {
    button.addEventListener("click", () => {
      button.ariaPressed = String(button.ariaPressed !== "true");
      filter();
    });
  }
}

function showSharedDiffs({ currentTarget: row }) {
  for (const link of row.querySelectorAll(".shared-diff")) {
    const diff = document.querySelector(link.hash).cloneNode(true);
    diff.removeAttribute("id");
    link.replaceWith(diff);
  }
}

for (const list of document.querySelectorAll(".list")) makeFilterable(list);
for (const row of document.querySelectorAll(".host")) row.addEventListener("toggle", showSharedDiffs);
