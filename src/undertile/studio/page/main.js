// The frame round the views: navigation, the fit's progress, and what stands in while there is no model.

import { changeDetector, onState, refresh, studio, watch } from "./api.js";
import { counted, fill, html, sentence } from "./dom.js";
import { listen, showShortcuts } from "./shortcuts.js";
import { approvedView, errorCard } from "./views/approved.js";
import { candidatesView } from "./views/candidates.js";
import { gameView, guessButton } from "./views/game.js";
import { levelView } from "./views/level.js";
import { modelView } from "./views/model.js";
import { button, icon, notice, placeholder } from "./widgets.js";

const NAMES = ["candidates", "level", "approved", "model", "game"];
const find = (selector) => document.querySelector(selector);
const current = () => NAMES.find((name) => location.hash === `#${name}`) ?? NAMES[0];
const hasNewNotices = changeDetector();
const standIn = html(".scroller");
const views = {};
let dismissed = "";

function go(name) {
  history.pushState(null, "", `#${name}`);
  navigated();
}

function navigated() {
  draw();
  shown()?.enter?.();
}

/** A game can be set up before any model is fitted to it. */
function shown() {
  const { style, approved, folder } = studio.state ?? {};
  return (current() === "game" ? approved?.length && !folder.rulesError : style) ? views[current()] : null;
}

function addViews(more) {
  Object.assign(views, more);
  find("main").append(...Object.values(more).map(({ element }) => element));
}

function modelViews() {
  const open = (level) => {
    views.level.open(level);
    go("level");
  };
  const pin = (level, columns) => views.candidates.pin(level, columns).then(() => go("candidates"));
  return {
    candidates: candidatesView({ open }),
    level: levelView({ pin }),
    approved: approvedView({ open }),
    model: modelView(),
  };
}

function draw() {
  const { state } = studio;
  if (state && !views.game) addViews({ game: gameView() });
  if (state?.style && !views.model) addViews(modelViews());
  if (state) drawHeader(state);
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === `#${current()}` ? "page" : null;
  const view = shown();
  for (const other of Object.values(views)) other.element.hidden = other !== view;
  standIn.hidden = Boolean(view);
  if (view) view.update();
  else fill(standIn, beforeAModel(state), html(".cards", state?.errors.map(errorCard)));
  const messages = [studio.fault && notice(studio.fault), view && notices(state)].flat().filter(Boolean);
  if (hasNewNotices(messages.map(({ textContent }) => textContent))) fill(find("#notices"), messages);
}

function drawHeader({ folder, approved, progress, style, fitError }) {
  document.title = `${folder.name} · undertile studio`;
  Object.assign(find("#folder"), { textContent: folder.name, title: folder.path });
  document.body.dataset.direction = folder.direction;
  find("#count").textContent = approved.length;
  let status = [icon("check"), html("span", "Model is up to date")];
  if (studio.fault || fitError || !style) status = html("span", style ? "Model is out of date" : "No model");
  if (progress && !studio.fault)
    status = [html("span", { title: progress.stage }, style ? "Refitting" : "Fitting"), progressBar(progress)];
  fill(find("#status"), status);
}

const progressBar = ({ stage, share }) => html("progress", { value: Math.max(share, 0.04), "aria-label": stage });

function notices({ fitError, errors, folder, style, progress }) {
  const link = (view, text) => html("a", { href: `#${view}` }, text);
  const dismiss = () => {
    dismissed = JSON.stringify(studio.state.errors);
    draw();
  };
  const unused = errors.length > 1 ? `${errors.length} files are not used.` : `“${errors[0]?.name}” is not used.`;
  const unchecked = folder.hasRules ? !progress && style?.unchecked : "this folder has no game.toml";
  return [
    fitError && !progress && notice(`No model can be fitted: ${fitError}`),
    errors.length > 0 &&
      current() !== "approved" &&
      dismissed !== JSON.stringify(errors) &&
      notice(unused, link("approved", "See why"), button("Dismiss", dismiss)),
    folder.remarks.length > 0 && ["model", "game"].includes(current()) && notice(`${folder.remarks.join(". ")}.`),
    unchecked &&
      current() !== "game" &&
      notice(
        `Levels are not checked for completability: ${unchecked}.`,
        !folder.hasRules && guessButton(),
        link("game", "Set up the game"),
      ),
  ];
}

function beforeAModel(state) {
  if (!state) return placeholder("Reading the folder", html("progress"));
  const { progress, approved, fitError, folder } = state;
  const retry = html("p.faint", "Save a fix, and the studio carries on.");
  if (folder.rulesError) return placeholder("game.toml cannot be read", retry);
  if (progress && approved.length) {
    return placeholder(
      `Learning from ${counted(approved.length, "level")}`,
      progressBar(progress),
      html("p", progress.stage),
      html("p.faint", "The first run on a computer also compiles, so it takes longer."),
    );
  }
  if (fitError) return placeholder("The model cannot be fitted", html("p", sentence(fitError)), retry);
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
  ...shown()?.keys,
}));
addEventListener("hashchange", navigated);
addEventListener("focus", refresh);
onState(draw);
draw();
watch();
