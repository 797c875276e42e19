// Which way levels run on the screen. In the style sheets, an element of class "along" has that as its inline axis.

import { studio } from "./api.js";

export const isVertical = () => ["up", "down"].includes(studio.state.folder.direction);
export const isBackward = () => ["up", "left"].includes(studio.state.folder.direction);

/** What the browser calls things along the level. */
export const along = () =>
  isVertical()
    ? {
        scroll: "scrollTop",
        room: "clientHeight",
        breadth: "clientWidth",
        pointer: "clientY",
        near: "top",
        far: "bottom",
      }
    : {
        scroll: "scrollLeft",
        room: "clientWidth",
        breadth: "clientHeight",
        pointer: "clientX",
        near: "left",
        far: "right",
      };

/** From a column to its distance from the picture's left or top edge, in cells, and back. */
export const onScreen = (column, length) => (isBackward() ? length - column : column);

export const breadthOf = ({ width, height }) => (isVertical() ? width : height);

/** The style that places something over some of a level's columns. */
export const across = ([first, stop], length) => ({
  "inset-inline-start": `${(100 * first) / length}%`,
  "inline-size": `${(100 * (stop - first)) / length}%`,
});
