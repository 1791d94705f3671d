/** The profile's models and its Model Presets. They are read once a view imports this. */
import { Resource } from "./resource.js";
import { call } from "./rpc.js";
import { forever } from "./value.js";

export const models = new Resource(forever, async () => (await call("model.list", {})).models, [
  "models",
]);

export const modelPresets = new Resource(
  forever,
  async () => (await call("model_preset.list", {})).presets,
  ["models"],
);
