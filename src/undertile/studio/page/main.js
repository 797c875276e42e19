// The frame round the views: navigation, the fit's progress, and what stands in while there is no model.

import { ask, changeDetector, onState, refresh, studio, watch } from "./api.js";
import { counted, fill, html, sentence } from "./dom.js";
import { listen, showShortcuts } from "./shortcuts.js";
import { approvedView, errorCard } from "./views/approved.js";
import { candidatesView } from "./views/candidates.js";
import { levelView } from "./views/level.js";
import { modelView } from "./views/model.js";
import { button, complain, icon, notice, placeholder } from "./widgets.js";

const NAMES = ["candidates", "level", "approved", "model"];
const find = (selector) => document.querySelector(selector);
const current = () => NAMES.find((name) => location.hash === `#${name}`) ?? NAMES[0];
const hasNewNotices = changeDetector();
const standIn = html(".scroller");
let views = null;

function go(name) {
  history.pushState(null, "", `#${name}`);
  navigated();
}

function navigated() {
  draw();
  views?.[current()].enter?.();
}

function createViews() {
  const open = (level) => {
    views.level.open(level);
    go("level");
  };
  const pin = (level, columns) => {
    views.candidates.pin(level, columns);
    go("candidates");
  };
  views = {
    candidates: candidatesView({ open }),
    level: levelView({ pin }),
    approved: approvedView({ open }),
    model: modelView(),
  };
  find("main").append(...Object.values(views).map(({ element }) => element));
}

function draw() {
  const { state } = studio;
  const ready = Boolean(state?.style);
  if (ready && !views) createViews();
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === `#${current()}` ? "page" : null;
  for (const name in views) views[name].element.hidden = !ready || name !== current();
  standIn.hidden = ready;
  if (ready) views[current()].update();
  else fill(standIn, beforeAModel(state), html(".cards", state?.errors.map(errorCard)));
  if (state) drawHeader(state);
  if (hasNewNotices(studio.fault, state?.fitError, state?.errors, state?.folder, state?.style, current())) {
    fill(find("#notices"), studio.fault && notice(studio.fault), ready && notices(state));
  }
}

function drawHeader({ folder, approved, progress, style, fitError }) {
  document.title = `${folder.name} · undertile studio`;
  Object.assign(find("#folder"), { textContent: folder.name, title: folder.path });
  find("#count").textContent = approved.length;
  let status = [icon("check"), html("span", "Model is up to date")];
  if (studio.fault || fitError || !style) status = html("span", style ? "Model is out of date" : "No model");
  if (progress && !studio.fault)
    status = [html("span", { title: progress.stage }, style ? "Refitting" : "Fitting"), progressBar(progress)];
  fill(find("#status"), status);
}

const progressBar = ({ stage, share }) => html("progress", { value: Math.max(share, 0.04), "aria-label": stage });

function notices({ fitError, errors, folder, style }) {
  const guess = button("Write a first guess", () => ask("init").then(refresh, complain));
  const listed = current() === "approved";
  return [
    fitError && notice(`The refit failed, so the last model stays: ${fitError}`),
    errors.length > 0 &&
      !listed &&
      notice(
        errors.length > 1 ? `${errors.length} files cannot be used.` : `“${errors[0].name}” cannot be used.`,
        html("a", { href: "#approved" }, "See why"),
      ),
    !folder.hasRules && notice("This folder has no game.toml, so levels are not checked for completability.", guess),
    folder.hasRules &&
      !style.checksCompletability &&
      notice("Without a [player] in game.toml, levels are not checked for completability."),
  ];
}

function beforeAModel(state) {
  if (!state) return placeholder("Reading the folder", html("progress"));
  const { progress, approved, fitError, folder } = state;
  if (progress && approved.length) {
    return placeholder(
      `Learning from ${counted(approved.length, "level")}`,
      progressBar(progress),
      html("p", progress.stage),
      html("p.faint", "The first run on a computer also compiles, which can take half a minute."),
    );
  }
  if (fitError)
    return placeholder(
      "The model cannot be fitted",
      html("p", sentence(fitError)),
      html("p.faint", "Save a fix, and the studio tries again."),
    );
  return placeholder(
    "No levels here yet",
    html("p", `Save text, Tiled or LDtk levels into ${folder.path}, and they appear here.`),
    html("p.faint", "To try the bundled example, run “undertile studio” without a folder."),
  );
}

find("main").append(standIn);
find("#help").onclick = showShortcuts;
listen(() => ({
  ...Object.fromEntries(NAMES.map((name, place) => [place + 1, () => go(name)])),
  "?": showShortcuts,
  ...(studio.state?.style && views[current()].keys),
}));
addEventListener("hashchange", navigated);
addEventListener("focus", refresh);
onState(draw);
draw();
watch();
