/** HMAC-SHA256 (RFC 2104, FIPS 180-4). Only a page that has no `crypto.subtle` loads this. */
const BLOCK = 64;

/** @type {number[]} */
const primes = [];
for (let n = 2; primes.length < 64; n++) if (primes.every((prime) => n % prime)) primes.push(n);

/** @param {number} root */
const fraction = (root) => ((root % 1) * 2 ** 32) >>> 0;
const START = primes.slice(0, 8).map((prime) => fraction(Math.sqrt(prime)));
const ROUNDS = primes.map((prime) => fraction(Math.cbrt(prime)));

/** @param {number} word @param {number} by */
const turn = (word, by) => (word >>> by) | (word << (32 - by));

/** @param {Uint8Array} key Of at most 64 bytes. @param {Uint8Array} text */
export function hmac(key, text) {
  /** @param {number} mask */
  const padded = (mask) => Array.from({ length: BLOCK }, (_, at) => (key[at] ?? 0) ^ mask);
  return sha256([...padded(0x5c), ...sha256([...padded(0x36), ...text])]);
}

/** @param {number[]} bytes */
function sha256(bytes) {
  const message = new Uint8Array(Math.ceil((bytes.length + 9) / BLOCK) * BLOCK);
  const view = new DataView(message.buffer);
  message.set([...bytes, 0x80]);
  view.setUint32(message.length - 4, bytes.length * 8);
  let state = START;
  for (let start = 0; start < message.length; start += BLOCK) {
    const words = Array.from({ length: 16 }, (_, at) => view.getUint32(start + 4 * at));
    for (let at = 16; at < 64; at++) {
      const [far, near] = [words[at - 15], words[at - 2]];
      const low = turn(far, 7) ^ turn(far, 18) ^ (far >>> 3);
      const high = turn(near, 17) ^ turn(near, 19) ^ (near >>> 10);
      words.push((words[at - 16] + low + words[at - 7] + high) | 0);
    }
    const added = words.reduce(round, state);
    state = state.map((word, at) => (word + added[at]) | 0);
  }
  return Uint8Array.from(state.flatMap((word) => [24, 16, 8, 0].map((by) => word >>> by)));
}

/** @param {number[]} state @param {number} word @param {number} at */
function round([a, b, c, d, e, f, g, h], word, at) {
  const choice = (e & f) ^ (~e & g);
  const majority = (a & b) ^ (a & c) ^ (b & c);
  const first = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + choice + ROUNDS[at] + word;
  const second = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + majority;
  return [(first + second) | 0, a, b, c, (d + first) | 0, e, f, g];
}
