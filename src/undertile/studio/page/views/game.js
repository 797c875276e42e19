// Setting the game up by eye: what tiles and objects do, how the player moves, and how far that gets the player.

import { ask, changeDetector, coalesced, editGame, studio } from "../api.js";
import { fill, html } from "../dom.js";
import { moveControls } from "../game/moves.js";
import { Palette } from "../game/palette.js";
import { ruleControls } from "../game/rules.js";
import { routeList } from "../game/routes.js";
import { button, complain, group, toast } from "../widgets.js";

export const guessButton = () =>
  button("Write a first guess", () => editGame("guess").then((outcome) => toast(outcome), complain));

export function gameView() {
  const [isRevised, hasNewFile, hasNewMoves, hasNewRules, hasNewArt] = Array.from({ length: 5 }, changeDetector);
  const [start, moves, rules, palette, routes] = [html(""), html(""), html(""), new Palette(edit), routeList(edit)];
  let game = null;
  let proposed = { reachable: [] };
  let waiting = 0;

  /** The routes are dimmed for as long as they may be out of date. */
  async function busyWith(work) {
    routes.element.ariaBusy = ++waiting > 0;
    await work.catch(complain);
    routes.element.ariaBusy = --waiting > 0;
  }

  function edit(action, request) {
    const restoreControls = (error) => {
      [hasNewMoves, hasNewRules].forEach((detector) => detector());
      showControls();
      throw error;
    };
    return busyWith(editGame(action, request).catch(restoreControls));
  }

  function showControls() {
    if (hasNewMoves(game.player, game.levels)) refill(moves, moveControls(game, edit));
    if (hasNewRules(game.rules, game.tags, proposed)) refill(rules, ruleControls({ ...game, proposed }, edit));
  }

  const loadGame = coalesced(async () => {
    game = await ask("setup");
    palette.show(game);
    showControls();
  });
  const loadRoutes = coalesced(() => routes.load(hasNewArt(game.art)));
  const loadProposals = coalesced(async () => {
    proposed = await ask("proposed");
    showControls();
  });

  async function load() {
    await busyWith(loadGame().then(loadRoutes));
    if (!waiting) await loadProposals().catch(complain);
  }

  return {
    element: html(".split", html("aside", start, moves, rules), html(".setup", palette.element, routes.element)),
    keys: {},
    update() {
      const { folder, revision } = studio.state;
      const lead = html("p.faint", "This folder has none yet. Start from a guess, or give the first role yourself.");
      if (hasNewFile(folder.hasRules)) fill(start, !folder.hasRules && group("game.toml", lead, guessButton()));
      if (isRevised(revision)) load();
    },
  };
}

/** The control that has the focus keeps it, with whatever has been typed into it since. */
function refill(element, children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  const label = focused && focused.ariaLabel;
  const typed = focused && focused.dataset.typed !== undefined && focused.value;
  const fresh = html("", children);
  const successor = label && [...fresh.querySelectorAll("[aria-label]")].find((other) => other.ariaLabel === label);
  if (successor && typed !== false) Object.assign(successor, { value: typed }).dataset.typed = "";
  fill(element, [...fresh.children]);
  if (successor) successor.focus();
}
