/** A script of its own, so that the roster is on its way while the rest of the client loads. */
import "./core/team.js";
import { connect } from "./core/rpc.js";

connect();
