/** The Test button of a row in a live list, and the place in that row for what it found. */
/** @import { Child } from "../core/dom.js" */
import { fill, h, kept } from "../core/dom.js";
import { explain } from "./errors.js";
import { rowOf } from "./live-list.js";

export const testOutcome = () => kept(h("div", { class: "contents outcome" }));

/** The button's action. @param {() => Promise<Child | undefined>} test Gives what to show, if anything. */
export const rowTest = (test) => async (/** @type {Event} */ event) => {
  const outcome = /** @type {Element} */ (rowOf(event).querySelector(".outcome"));
  fill(outcome);
  try {
    fill(outcome, await test());
  } catch (error) {
    fill(outcome, h("p", { class: "problem prose", role: "alert" }, explain(error)));
  }
};
