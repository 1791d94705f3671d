/** Where a bot's browser or desktop can run besides the host. */
import { call } from "../core/rpc.js";

/** The Machines that a bot was granted. @param {string} botId */
export async function machinesOf(botId) {
  const { machines, grants } = await call("machine.list", {});
  const held = grants.filter((each) => each.bot_id === botId).map((each) => each.machine_id);
  return machines.filter((each) => held.includes(each.machine_id));
}
