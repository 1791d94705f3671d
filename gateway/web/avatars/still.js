/** @import { Recipe } from "../ui/drawing/recipes.js" */
import { assign, h } from "../core/dom.js";
import { asSvg } from "../ui/drawing/output.js";
import { draw } from "../ui/drawing/recipes.js";

const EDGE = 512;

/** The avatar at rest, as a PNG, for whatever cannot draw its recipe. @param {Recipe} recipe */
export async function stillOf(recipe) {
  const [drawing, size] = [asSvg(draw(recipe)), { width: EDGE, height: EDGE }];
  assign(drawing, size);
  const source = new XMLSerializer().serializeToString(drawing);
  const src = URL.createObjectURL(new Blob([source], { type: "image/svg+xml" }));
  const [image, canvas] = [h("img", { src }), h("canvas", size)];
  try {
    await image.decode();
    canvas.getContext("2d")?.drawImage(image, 0, 0);
  } finally {
    URL.revokeObjectURL(src);
  }
  /** @type {Blob | null} */
  const png = await new Promise((resolve) => canvas.toBlob(resolve));
  return new File(png ? [png] : [], "avatar.png");
}
