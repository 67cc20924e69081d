// Starts every lesson that has not started yet. A notebook may hold several.

import { startChain } from "./lesson.js";
import { startSubsets } from "./subsets.js";

for (const root of document.querySelectorAll(".maxagree-lesson[data-model]:not(.live)")) {
  const model = JSON.parse(root.dataset.model);
  (model.subsets ? startSubsets : startChain)(root, model);
  root.classList.add("live");
  // Without a script, and on paper, the whole text shows.
  const folds = root.querySelectorAll("details.fold");
  const unfold = (open) => {
    for (const fold of folds) fold.open = open;
  };
  unfold(false);
  addEventListener("beforeprint", () => unfold(true));
}
