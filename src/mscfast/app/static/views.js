// The switch between the editor and the view that measures.

import { byId } from "./shared.js";

function showView() {
  const current = (location.hash === "#measure" && byId("measure-view")) || !byId("edit-view") ? "#measure" : "#edit";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === current ? "page" : null;
    document.querySelector(`${link.hash}-view`).hidden = link.hash !== current;
  }
}

addEventListener("hashchange", showView);
showView();
