// An adapter around the queue in queue.mjs. See docs/adapters.md.

import { createInterface } from "node:readline";
import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual as equal } from "node:util";
import { Closed, Drained, Queue } from "./queue.mjs";

class Invalid extends Error {}

function codeOf(error) {
  if (error instanceof Closed || error.name === "AbortError") return "CANCELLED";
  if (error instanceof Drained) return "OUT_OF_RANGE";
  if (error instanceof Invalid) return "INVALID_ARGUMENT";
  throw error;
}

const resources = new Map(); // by the id of a constructor call, and by shared name
const open = new Map(); // the AbortController of each call that has not returned

// Each op gives its outputs. `sluice stress --plain` needs neither the checks nor the sharing.
const ops = {
  FIFOQueue({ id, attrs = {} }) {
    const { component_types: types = [], shapes = [], container = "", shared_name: name = "" } = attrs;
    const capacity = attrs.capacity >= 0 ? attrs.capacity : 2 ** 31 - 1;
    check(types.length && [0, types.length].includes(shapes.length));
    check(shapes.every((shape) => shape && !shape.includes(-1)));
    check(!name.startsWith("_") && /^[\w./-]*$/.test(container));
    const key = name ? `${container} ${name}` : id;
    const config = { types, shapes, capacity };
    if (!resources.has(key)) resources.set(key, { config, queue: new Queue(capacity) });
    check(equal(resources.get(key).config, config));
    resources.set(id, resources.get(key));
  },
  QueueEnqueue({ inputs = [] }, { queue, config }, signal) {
    check(equal(config.types, inputs.map((t) => t.dtype)));
    check(!config.shapes.length || equal(config.shapes, inputs.map((t) => t.shape)));
    return queue.put(inputs, signal);
  },
  QueueDequeue: (_, { queue }, signal) => queue.take(signal),
  QueueClose: ({ attrs }, { queue }) => (attrs?.cancel_pending_enqueues ? queue.abort() : queue.close()),
  QueueSize: (_, { queue }) => [{ dtype: "int32", shape: [], data: [queue.size] }],
};

function check(ok) {
  if (!ok) throw new Invalid();
}

async function run(call) {
  const controller = new AbortController();
  open.set(call.id, controller);
  let result;
  try {
    if (call.cancelled) controller.abort();
    controller.signal.throwIfAborted();
    result = { outputs: await ops[call.op](call, resources.get(call.on), controller.signal) };
  } catch (error) {
    result = { code: codeOf(error) };
  }
  if (open.delete(call.id)) send({ event: "return", id: call.id, ...result });
}

// JavaScript's JSON would round an int64 above 2^53 and write -0 as 0, so a number
// that would not come back as it was travels as {"raw": its text}.
function parse(line) {
  const keep = (token) => (token[0] === '"' || String(Number(token)) === token ? token : `{"raw":"${token}"}`);
  return JSON.parse(line.replace(/"(?:\\.|[^"\\])*"|-?\d[\d.eE+-]*/g, keep));
}

function send(event) {
  console.log(JSON.stringify(event).replace(/\{"raw":"([^"]*)"\}/g, "$1"));
}

for await (const line of createInterface({ input: process.stdin })) {
  const event = parse(line);
  if (event.event === "begin") {
    resources.clear();
    open.clear();
    send({ event: "begin", ops: Object.keys(ops), dialects: ["tf2"] });
  } else if (event.event === "call") {
    run(event); // not awaited: it may park
  } else if (event.event === "cancel") {
    open.get(event.id)?.abort();
  } else if (event.event === "idle") {
    await setImmediate(); // the queue uses only promises, and those all settle first
    send({ event: "idle" });
  }
}
