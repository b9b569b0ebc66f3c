/* global document */
const search = document.querySelector("input");
const buttons = [...document.querySelectorAll(".controls button")];
const hosts = [...document.querySelectorAll(".host")].map((row) => ({
  row,
  verdict: row.querySelector(".verdict").textContent,
  words: [...row.querySelectorAll(".name, .text")].map((part) => part.textContent.toLowerCase()).join("\n"),
}));

function filter() {
  const typed = search.value.trim().toLowerCase();
  const chosen = buttons.filter((button) => button.ariaPressed === "true").map((button) => button.value);
  for (const { row, verdict, words } of hosts) {
    row.hidden = !words.includes(typed) || (chosen.length > 0 && !chosen.includes(verdict));
  }
  document.querySelector(".no-match").hidden = hosts.some(({ row }) => !row.hidden);
}

function showSharedDiffs({ currentTarget: row }) {
  for (const link of row.querySelectorAll(".shared-diff")) {
    const diff = document.querySelector(link.hash).cloneNode(true);
    diff.removeAttribute("id");
    link.replaceWith(diff);
  }
}

search?.addEventListener("input", filter);
for (const { row } of hosts) row.addEventListener("toggle", showSharedDiffs);
for (const button of buttons) {
  button.addEventListener("click", () => {
    button.ariaPressed = String(button.ariaPressed !== "true");
    filter();
  });
}
