/**
 * What the host may do with what is shared, and what it learns. No I/O happens here.
 *
 * The host drives tabs with the DevTools Protocol, which could do anything. So each command is built
 * anew from the fields listed here, each answer and event is cut down to them, and the only scripts
 * that run are the driver's own, of which this extension has a copy. The rest is refused, also what
 * the driver does to its own tabs and would disturb a person: resizing them, or taking file dialogs.
 */

/** @typedef {"read" | "control" | "profile"} Mode */
/** @typedef {Record<string, any>} Json */
/** @typedef {{enter: string, call: string, version: string}} Scripts */
/** @typedef {{origin: string, names: string[], port: number}} Gateway */
/**
 * `pages` has the handles that the driver's script gave. A tab is `own` if the bot opened it.
 * @typedef {{mode: Mode, own: boolean, pages: Set<string>, scripts: Scripts, gateway: Gateway}} Scope
 */

const [READ, CONTROL, PROFILE, OWN] = [0, 1, 2, 3];
const LEVELS = { read: READ, control: CONTROL, profile: PROFILE };
const CALLS = { outline: READ, rest: READ, element: READ, act: CONTROL, scroll: CONTROL };
const [INSERT, V, SHIFT] = [45, 86, 8];

/** Web pages, except the host's own client. @param {string} address @param {Gateway} gateway */
export function isShareable(address, gateway) {
  if (!URL.canParse(address)) return false;
  const [url, paired] = [new URL(address), new URL(gateway.origin)];
  const isHost =
    url.host === paired.host ||
    gateway.names.includes(url.hostname.replace(/^\[|[.\]]$/g, "")) ||
    (url.port !== "" && [paired.port, `${gateway.port}`].includes(url.port));
  return /^https?:$/.test(url.protocol) && !isHost;
}

/** @param {unknown} condition @returns {asserts condition} */
export function need(condition, why = "That is not part of what the Human has shared") {
  if (!condition) throw new Error(why);
}

/** @param {string} names @returns {(from: Json) => Json} */
const only = (names) => (from) =>
  Object.fromEntries(Object.entries(from).filter(([name]) => names.split(" ").includes(name)));
const nothing = () => ({});

/** @param {Json} answer */
const scriptResult = ({ result, exceptionDetails }) =>
  exceptionDetails
    ? { result: {}, exceptionDetails: {} }
    : { result: only("value objectId")(result) };

/**
 * The level that each needs, its parameters and its answer.
 * @type {Record<string, [number, (params: Json, scope: Scope) => Json, ((answer: Json, scope: Scope, params: Json) => Json)?]>}
 */
const COMMANDS = {
  "Page.enable": [READ, nothing],
  "Page.getFrameTree": [READ, nothing],
  "Page.createIsolatedWorld": [READ, only("frameId worldName"), only("executionContextId")],
  "Target.setAutoAttach": [
    READ,
    () => ({
      autoAttach: true,
      waitForDebuggerOnStart: false,
      flatten: true,
      filter: [{ type: "iframe" }],
    }),
  ],
  "DOM.describeNode": [READ, only("objectId"), ({ node }) => ({ node: only("frameId")(node) })],
  "Runtime.evaluate": [
    READ,
    ({ expression, contextId }, { scripts }) => {
      need(expression === "0" || expression === scripts.enter);
      return { expression, contextId };
    },
    (answer, { pages }) => {
      if (!answer.exceptionDetails && answer.result.objectId) pages.add(answer.result.objectId);
      return scriptResult(answer);
    },
  ],
  "Runtime.callFunctionOn": [
    READ,
    ({ objectId, arguments: given }, { mode, pages, scripts }) => {
      const [name, ...values] = given.map((/** @type {Json} */ each) => each.value);
      need(pages.has(objectId), "The page has changed");
      need(typeof name === "string" && CALLS[/** @type {"act"} */ (name)] <= LEVELS[mode]);
      if (name === "outline") values[2] = mode === "read";
      return {
        objectId,
        functionDeclaration: scripts.call,
        arguments: [name, ...values].map((value) => ({ value })),
        returnByValue: name !== "element",
        awaitPromise: true,
      };
    },
    scriptResult,
  ],
  "Network.enable": [CONTROL, () => ({ maxTotalBufferSize: 0, maxPostDataSize: 1 })],
  "Emulation.setFocusEmulationEnabled": [CONTROL, only("enabled")],
  "Page.captureScreenshot": [CONTROL, only("format quality"), only("data")],
  "Page.handleJavaScriptDialog": [CONTROL, only("accept promptText")],
  "Input.insertText": [CONTROL, only("text")],
  // The middle button and these keys would paste what the Human has copied elsewhere.
  "Input.dispatchMouseEvent": [
    CONTROL,
    (params) => {
      need([undefined, "left", "right"].includes(params.button));
      return only("type x y button clickCount")(params);
    },
  ],
  "Input.dispatchKeyEvent": [
    CONTROL,
    (params) => {
      const { windowsVirtualKeyCode: key, modifiers = 0, commands = [] } = params;
      const isChord = modifiers && (key === INSERT || (key === V && modifiers !== SHIFT));
      const edits = commands.every((/** @type {string} */ each) => /^(selectAll|undo)$/.test(each));
      need(!isChord && params.key !== "Paste" && edits, "The Human's clipboard is not shared");
      return only("type key code text windowsVirtualKeyCode modifiers commands")(params);
    },
  ],
  "Page.reload": [PROFILE, nothing],
  "Page.getNavigationHistory": [
    PROFILE,
    nothing,
    // The driver goes to no blank page.
    ({ currentIndex, entries }, { gateway }) => ({
      currentIndex,
      entries: entries.map((/** @type {Json} */ { id, url }) => ({
        id,
        url: isShareable(url, gateway) ? "" : "about:blank",
      })),
    }),
  ],
  "Page.navigateToHistoryEntry": [PROFILE, only("entryId")],
  "Page.navigate": [
    OWN,
    ({ url }, { gateway }) => {
      need(isShareable(url, gateway));
      return { url };
    },
    only("errorText isDownload"),
  ],
  "Page.stopLoading": [OWN, nothing],
  "Runtime.terminateExecution": [OWN, nothing],
};

/** Throws if it is not allowed. @param {string} method @param {Json} given @param {Scope} scope */
export function vetted(method, given, scope) {
  need(Object.hasOwn(COMMANDS, method));
  const [level, build, cut = nothing] = COMMANDS[method];
  need(level <= (scope.own ? OWN : LEVELS[scope.mode]));
  const params = build(given, scope);
  return { params, cut: (/** @type {Json} */ answer) => cut(answer, scope, params) };
}

/** Headers, bodies and addresses stay here. @type {Record<string, (params: Json) => Json>} */
export const EVENTS = {
  "Network.requestWillBeSent": only("requestId type"),
  "Network.loadingFinished": only("requestId"),
  "Network.loadingFailed": only("requestId"),
  "Network.responseReceived": (params) => ({
    ...only("requestId type frameId")(params),
    response: only("status")(params.response),
  }),
  "Page.frameStartedLoading": only("frameId"),
  "Page.frameStoppedLoading": only("frameId"),
  "Page.domContentEventFired": nothing,
  "Page.frameAttached": only("frameId"),
  "Page.frameDetached": only("frameId reason"),
  "Page.frameNavigated": ({ frame }) => ({ frame: only("id")(frame) }),
  "Page.javascriptDialogOpening": only("type message"),
  "Page.javascriptDialogClosed": nothing,
  "Page.windowOpen": nothing,
  "Page.downloadWillBegin": nothing,
};
